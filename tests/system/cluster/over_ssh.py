"""Jobs whose hosts are reached by ssh."""

import os
import shutil
import signal
import subprocess
import time
import unittest
from pathlib import Path

from cluster.common import CHAIN, HOSTS, LITTERER, ClusterTest, pid_on
from harness import KEEL, SOURCE, program, quoted, run
from jobs import CONDUCT, hellos

ALL = ["-w", ",".join(HOSTS)]
TWO = ["-w", ",".join(HOSTS[:2])]
IN_CHAIN = ["env", "KEEL_JOB_FAN_OUT=1"]
ODD = "a b'c\"d$(touch x)`e`;f\n\\g*é"
MIB = 1 << 20
PEERS = Path(os.environ.get("PEERS", "/opt/peers"))


class Starting(ClusterTest):
    def test_uneven_ranks_form_one_job_through_a_deep_tree_with_this_host_in_the_middle(self):
        hosts = "nid0001:3,login:1,nid0002:2,nid0003:1,nid0004:1"
        self.assert_prints(self.launch("-w", hosts, CONDUCT, "hello", env=CHAIN), hellos(8))

    def test_ranks_dealt_in_turn_are_on_their_hosts_and_form_one_job(self):
        done = self.launch(*TWO, "-n", 5, "--map-by", "node", "sh", "-c",
                           'echo $PMI_RANK $MPI_LOCALRANKID $(hostname); exec "$0" hello', CONDUCT)
        self.assert_prints(done, [f"{rank} {rank // 2} {HOSTS[rank % 2]}" for rank in range(5)] + hellos(5))

    def test_arguments_environment_and_directory_arrive_as_they_are(self):
        folder = self.folder / ODD
        folder.mkdir()
        rank = 'printf "%s|" "$0" "$1" "$ODD" "$(pwd)" >$PMI_RANK'
        done = self.launch(*TWO, "--ppn", 1, "sh", "-c", rank, ODD, "", env={"ODD": ODD, **CHAIN}, cwd=folder)
        self.assert_prints(done, [])
        self.assertEqual({file.name: file.read_text() for file in folder.iterdir()},
                         dict.fromkeys("01", f"{ODD}||{ODD}|{folder}|"))

    def test_ranks_get_the_callers_mask_and_stack_limit(self):
        job = quoted(KEEL, "run", "-w", "nid0001", "-n", 1, "sh", "-c", "umask; ulimit -s")
        self.assert_prints(run("sh", "-c", f"umask 037; ulimit -s 4321; {job}"), ["0037", "4321"])

    def test_addresses_are_fixed_on_every_host_only_if_the_caller_asks(self):
        if run("setarch", "-R", "true").returncode != 0:
            self.skipTest("this container forbids fixed addresses")
        job = [KEEL, "run", *TWO, "--ppn", 1, "cat", "/proc/self/personality"]
        self.assert_prints(run("setarch", "-R", *job), ["00040000"] * 2)
        self.assert_prints(run(*job), ["00000000"] * 2)

    def test_a_host_keeps_its_own_scratch_folder_unless_a_flag_names_one(self):
        show = ["-w", "nid0001", "-n", 1, "sh", "-c", "echo $TMPDIR $CUDA_VISIBLE_DEVICES $SLURM_NODEID."]
        caller = {"TMPDIR": "/tmp", "CUDA_VISIBLE_DEVICES": "3", "SLURM_NODEID": "9"}
        self.assert_prints(self.launch(*show, env=caller), ["/run/host 3 ."])
        self.assert_prints(self.launch("-genv", "TMPDIR", "/var", *show, env=caller), ["/var 3 ."])

    def test_keel_may_be_installed_under_any_path_and_a_login_may_chatter(self):
        tree = self.folder / "it's $HOME; `here`"
        (tree / "bin").mkdir(parents=True)
        shutil.copy(KEEL, tree / "bin")
        shell = self.script("shell", 'exec ssh "$1" "echo Welcome; echo Beware >&2; printf no-newline; $2"')
        done = run(tree / "bin" / "keel", "run", "--own-mpi", "--launcher-exec", shell, *TWO, "--ppn", 1,
                   "hostname", env=CHAIN)
        self.assert_prints(done, HOSTS[:2])

    def test_a_host_that_takes_no_call_but_ssh_runs_unwatched_and_says_so(self):
        shell = self.script("shell", """exec ssh "$1" "SSH_CONNECTION='- - 127.0.0.1 22' $2" """)
        done = self.launch("--launcher-exec", shell, "-w", "nid0001", "-n", 1, "hostname")
        self.assertEqual((done.returncode, done.stdout), (0, "nid0001\n"))
        self.assertIn("a failure of nid0001 would go unnoticed", done.stderr)

    def test_hosts_that_share_their_processors_do_not_bind_ranks_to_the_same_ones(self):
        processors = len(os.sched_getaffinity(0))
        shell = self.script("shell", '[ "$1" != "$LATE" ] || sleep 0.5; exec ssh "$@"')
        for late in HOSTS[:2]:  # one of them keeps the count, and must hear what was said before it was up
            done = self.launch("--launcher-exec", shell, *TWO, "--ppn", processors,
                               "env", "-u", "OMP_NUM_THREADS", "nproc", env={"LATE": late})
            self.assert_prints(done, [str(processors)] * 2 * processors)

    @unittest.skipUnless((PEERS / "mpich").exists(), "needs MPICH in the folder named by PEERS")
    def test_a_program_keeps_its_own_mpi(self):
        mpich = PEERS / "mpich"
        binary = self.build("cc", SOURCE / "tests" / "programs" / "conduct.c", f"-I{mpich}/include",
                            f"-L{mpich}/lib", f"-Wl,-rpath,{mpich}/lib", "-D_GNU_SOURCE", "-lmpi", "-ldl",
                            "-pthread")
        done = self.launch("--own-mpi", "-w", "nid0001:2,nid0002:1,nid0003:2", binary, "hello", env=CHAIN)
        self.assert_prints(done, hellos(5))


class FailingToStart(ClusterTest):
    def test_an_unknown_host_deep_in_the_tree_is_named_and_no_rank_starts(self):
        done = self.launch("-w", "nid0001,nid0002,nowhere", "--ppn", 1, "echo", "started", env=CHAIN)
        self.assert_fails(done, 1, "on nowhere", "Could not resolve hostname", "[hostname-unresolved]")
        self.assertEqual(done.stdout, "")

    def test_an_unreachable_host_does_not_wait_for_a_silent_one(self):
        shell = self.script("shell", '[ "$1" = nid0001 ] && exec sleep 600; exec ssh -p 1 "$@"')
        done = self.launch("--launcher-exec", shell, *TWO, "--ppn", 1, "true")
        self.assert_fails(done, 1, "on nid0002", "Connection refused", "[ssh-launch-failed]")

    def test_a_host_name_is_never_an_option_of_ssh(self):
        done = self.launch(f"--hosts=-oProxyCommand=touch${{IFS}}{self.folder}/ran", "-n", 1, "true")
        self.assertNotEqual(done.returncode, 0)
        self.assertIn("ProxyCommand", done.stderr)
        self.assertEqual(list(self.folder.iterdir()), [])

    def test_a_missing_remote_shell_is_named(self):
        done = self.launch("-w", "nid0001", "-n", 1, "/bin/true", env={"PATH": str(self.folder)})
        self.assert_fails(done, 1, "cannot run ssh", "[ssh-launch-failed]")

    def test_a_program_or_directory_that_one_host_lacks_is_named_with_the_host(self):
        local = Path("/run/host/only-on-login")
        local.mkdir()
        shutil.copy("/bin/true", local)
        hosts = ["-w", "login,nid0002", "--ppn", 1]
        self.assert_fails(self.launch(*hosts, local / "true"), 127, f"{local}/true on nid0002",
                          "[executable-not-found]")
        self.assert_fails(self.launch(*hosts, "true", cwd=local), 1, f"{local} on nid0002")


class Running(ClusterTest):
    def test_input_reaches_rank_0_and_comes_back_unchanged(self):
        data = os.urandom(10 * MIB)
        done = self.launch(*TWO, "--ppn", 1, "cat", input=data, text=False)
        self.assertEqual((done.returncode, done.stderr), (0, b""))
        self.assertTrue(done.stdout == data)

    def test_a_stalled_reader_holds_the_ranks_back_and_loses_nothing(self):
        line, count = "x" * 1023, 40 * 1024
        job = self.start(*ALL, "--ppn", 1, "sh", "-c", f"yes {line} | head -n {count}; touch $PMI_RANK",
                         prefix=IN_CHAIN, cwd=self.folder)
        first = self.read_until(job, b"\n")
        time.sleep(1)
        self.assertEqual(list(self.folder.iterdir()), [])
        self.assertTrue(first + job.stdout.read() == f"{line}\n".encode() * 4 * count)
        self.assertEqual(job.wait(), 0)

    def test_signals_reach_every_host(self):
        rank = "trap 'echo noted' USR1; trap 'echo left; exit 0' TERM; echo ready; while :; do sleep 1; done"
        job = self.start(*ALL, "--ppn", 1, "sh", "-c", rank, prefix=IN_CHAIN)
        self.read_until(job, b"ready", 4)
        job.send_signal(signal.SIGUSR1)
        self.read_until(job, b"noted", 4)
        job.terminate()
        self.read_until(job, b"left", 4)
        self.assertEqual(job.wait(30), 0)

    def test_a_cycle_across_hosts_grows_the_budget_and_says_so_once(self):
        done = self.launch("-w", ",".join(HOSTS[:3]), "--ppn", 1, program("backlog"), "cycle",
                           env={"KEEL_UNEXPECTED_BYTES": "1M", **CHAIN})
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assertEqual(done.stderr.count("because the job could not go on otherwise"), 1)

    def test_a_slow_rank_on_a_third_host_is_no_reason_to_grow(self):
        done = self.launch("-w", ",".join(HOSTS[:3]), "--ppn", 1, program("backlog"), "slow-third", 2,
                           env={"KEEL_UNEXPECTED_BYTES": "256K"})
        self.assertEqual((done.returncode, done.stderr), (0, ""))


class Ending(ClusterTest):
    def test_a_crash_is_reported_once_with_its_host_and_last_words(self):
        done = self.launch(*ALL, "--ppn", 1, CONDUCT, "crash", int(signal.SIGSEGV), env=CHAIN)
        self.assert_fails(done, 128 + signal.SIGSEGV, "rank 1 on nid0002", "first of 4 ranks", "others: rank")
        self.assertEqual(done.stdout, "last line\n")
        self.assertEqual(self.processes(), {})

    def test_a_rank_that_never_joins_on_another_host_ends_the_job(self):
        done = self.launch(*TWO, "--ppn", 1, "-n", 1, CONDUCT, "hello", ":", "-n", 1, "true")
        self.assert_fails(done, 1, "on nid0002", "[exit-without-init]")

    def test_a_time_limit_ends_a_launch_that_hangs(self):
        shell = self.script("shell", "exec sleep 600")
        done = self.launch("--launcher-exec", shell, "--timeout", "0.2", *TWO, "--ppn", 1, "true")
        self.assert_fails(done, 124, "[time-limit]")

    def litter(self):
        job = self.start(*ALL, "--ppn", 1, *LITTERER, prefix=IN_CHAIN)
        self.read_until(job, b"ready", 4)
        return job

    def finished(self, job):
        return subprocess.CompletedProcess(job.args, job.wait(30), "", job.stderr.read().decode())

    def test_nothing_outlives_a_killed_launcher(self):
        job = self.litter()
        self.eventually(lambda: list(self.processes().values()).count("sleep") == 4)
        job.kill()
        self.eventually(lambda: not self.processes())

    def test_a_killed_relay_ends_the_job_with_its_hosts_name(self):
        job = self.litter()
        os.kill(pid_on("nid0003", "keel-relay"), signal.SIGKILL)
        self.assert_fails(self.finished(job), 1, "connection to nid0003 was lost", "[node-failure]")

    def test_the_status_names_a_host_that_hangs(self):
        job = self.start(*ALL, "--ppn", 1, *LITTERER)
        self.read_until(job, b"ready", 4)
        agent = pid_on("nid0003", "keel-agent")
        os.kill(agent, signal.SIGSTOP)
        status = run(KEEL, "status", job.pid)
        os.kill(agent, signal.SIGCONT)
        job.kill()
        self.assertIn("no answer from nid0003:", status.stdout)

    def test_a_killed_agent_ends_the_job_with_its_hosts_name(self):
        job = self.litter()
        os.kill(pid_on("nid0002", "keel-agent"), signal.SIGKILL)
        self.assert_fails(self.finished(job), 128 + signal.SIGKILL, "agent on nid0002", "[agent-lost]")
