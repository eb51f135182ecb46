"""Jobs whose relays are started by a real Slurm, or by a script that stands in for PALS."""

import os
import shutil
import signal
import sys
from pathlib import Path

from cluster.common import CHAIN, HOSTS, LITTERER, ClusterTest, pid_on
from harness import KEEL, quoted, run
from jobs import CONDUCT, hellos

WHERE = ["sh", "-c", "echo $PMI_RANK $(hostname) $SLURMD_NODENAME $SLINGSHOT_VNIS"]


class Slurm(ClusterTest):
    def setUp(self):
        """Slurm holds a job's nodes for a while after its end, and would give the next job others."""
        super().setUp()
        self.eventually(lambda: not run("squeue", "--noheader").stdout)

    def in_allocation(self, shape, *words, env=None):
        return run("salloc", "-Q", *shape, KEEL, "run", *words, env={**self.mark, **(env or {})})

    def wrap_srun(self, text):
        self.script("srun", text.replace("SRUN", shutil.which("srun")))
        return {"PATH": self.path_with_folder()}

    def test_a_batch_script_needs_no_flags(self):
        output = self.folder / "output"
        script = self.script("batch", f"{quoted(KEEL, 'run', CONDUCT, 'hello')}\ntouch {self.folder}/ended")
        submitted = run("sbatch", "-N3", "--ntasks-per-node=2", "-c2", "-o", output, script, env=self.mark)
        self.assertEqual(submitted.returncode, 0, submitted.stderr)
        self.eventually((self.folder / "ended").exists)
        self.assertEqual(sorted(output.read_text().splitlines()), hellos(6))

    def test_hosts_in_any_order_give_their_ranks_their_own_variables(self):
        prologue = self.script("prologue", "echo export SLINGSHOT_VNIS=vni-$SLURMD_NODENAME")
        order = ["nid0004", "nid0001", "nid0003"]
        done = self.in_allocation(["-N4", "-n8"], "-w", ",".join(order), "--ppn", 1, *WHERE,
                                  env={"SLURM_TASK_PROLOG": str(prologue), "SLINGSHOT_VNIS": "stale",
                                       "SLURM_LABELIO": "1", **CHAIN})
        self.assert_prints(done, [f"{rank} {host} {host} vni-{host}" for rank, host in enumerate(order)])

    def test_a_heterogeneous_job_runs_on_its_first_component(self):
        done = self.in_allocation(["-N2", "-n4", "-c2", ":", "-N1"], "sh", "-c",
                                  "echo $(hostname) $OMP_NUM_THREADS")
        self.assert_prints(done, ["nid0001 2", "nid0002 2"] * 2)

    def test_srun_can_read_thousands_of_names_that_make_no_range(self):
        hosts = ",".join(f"n{number}-ib" for number in range(3000))
        done = self.launch("-n", 3000, "true", env={"SLURM_JOB_ID": "999999", "SLURM_JOB_NODELIST": hosts})
        self.assert_fails(done, 1, "Invalid job id")  # which it asks the controller about only then

    def test_memory_that_is_stated_in_two_ways_does_not_stop_srun(self):
        inherited = {"SLURM_MEM_PER_CPU": "1", "SLURM_MEM_PER_NODE": "1"}
        self.assert_prints(self.in_allocation(["-N2", "-n2"], "hostname", env=inherited), HOSTS[:2])

    def test_the_agent_keeps_back_a_mapping_that_would_overrun_the_line_of_mpichs_client(self):
        ask = ["bash", "-c", "echo cmd=get key=PMI_process_mapping >&$PMI_FD; head -n 1 <&$PMI_FD"]
        turn = [":", "-n", 2, "-w", "nid0002", "true", ":", "-n", 1, "-w", "nid0001", "true"]
        done = self.in_allocation(["-N2", "-n2"], "-n", 1, "-w", "nid0001", *ask, *turn * 62)
        self.assertEqual((done.returncode, done.stdout.split()[:2]), (0, ["cmd=get_result", "rc=-1"]))

    def test_strangers_at_the_agents_ports_harm_nothing(self):
        log = self.folder / "pestered"
        pester = quoted(sys.executable, Path(__file__).with_name("pester.py"), log)
        done = self.in_allocation(["-N2", "-n2"], "hostname", env=self.wrap_srun(f'SRUN "$@" | {pester}'))
        self.assert_prints(done, HOSTS[:2])
        self.assertEqual(sorted(log.read_text().split()), HOSTS[:2])

    def test_a_port_that_answers_with_the_wrong_password_gets_no_job(self):
        spoiler = self.wrap_srun('SRUN "$@" | sed -u "s/.$/x/"')
        done = self.in_allocation(["-N1", "-n1"], "echo", "ran", env=spoiler)
        self.assert_fails(done, 1, "cannot reach the agent on nid000", "[step-launch-failed]")
        self.assertEqual(done.stdout, "")

    def test_a_host_whose_task_fails_is_named_with_sruns_words(self):
        prologue = self.script("prologue", '[ "$SLURMD_NODENAME" != nid0002 ]')
        done = self.in_allocation(["-N3", "-n3"], "echo", "ran", env={"SLURM_TASK_PROLOG": str(prologue)})
        self.assert_fails(done, 1, "the job on nid0002: srun said", "[step-launch-failed]")
        self.assertEqual(done.stdout, "")

    def test_a_step_that_slurm_refuses_is_reported_with_sruns_words(self):
        done = self.in_allocation(["-N2", "-n2"], "true", env=self.wrap_srun('exec SRUN --gres=none:x "$@"'))
        self.assert_fails(done, 1, "nid0001 and 1 more: srun said", "[step-launch-failed]")

    def test_a_step_that_srun_gives_up_for_a_lost_message_is_started_again(self):
        """One relay of the first step is announced, and killed."""
        srun = self.wrap_srun(f"""
            mkdir {self.folder}/tried 2>/dev/null || exec SRUN "$@"
            SRUN "$@" | {{ head -n 1; scancel --signal=KILL $SLURM_JOB_ID.0; }}
            echo 'srun: error: Application launch failed: Socket timed out on send/recv operation' >&2""")
        self.assert_prints(self.in_allocation(["-N3", "-n3"], "hostname", env=srun), HOSTS[:3])

    def test_a_signal_for_the_step_reaches_each_rank_once(self):
        """Slurm signals every process here. With proctrack/cgroup it would signal the relay alone."""
        rank = "trap 'echo twice' USR1; trap 'echo told; exit 0' USR2; echo ready; while :; do sleep 1; done"
        job = self.start("sh", "-c", rank, prefix=["salloc", "-Q", "-N1", "-n1"])
        self.read_until(job, b"ready")
        relay = pid_on("nid0001", "keel-relay")
        os.kill(pid_on("nid0001", "keel-agent"), signal.SIGUSR1)
        os.kill(relay, signal.SIGUSR1)
        os.kill(relay, signal.SIGUSR2)
        self.assertEqual((job.communicate(timeout=60)[0], job.returncode), (b"told\n", 0))

    def test_a_signal_for_both_the_step_and_the_launcher_reaches_each_rank_once(self):
        rank = ("import signal; wanted = {signal.SIGUSR1, signal.SIGUSR2}; "
                "signal.pthread_sigmask(signal.SIG_BLOCK, wanted); print('ready', flush=True); "
                "[print(signal.sigwait(wanted).name) for _ in range(2)]")
        job = self.start(sys.executable, "-c", rank, prefix=["salloc", "-Q", "-N1", "-n1"])
        self.read_until(job, b"ready")
        relay, launcher = pid_on("nid0001", "keel-relay"), pid_on("login", "keel")
        os.kill(launcher, signal.SIGUSR1)
        os.kill(relay, signal.SIGUSR1)
        os.kill(relay, signal.SIGUSR2)
        self.assertEqual(job.communicate(timeout=60)[0].split(), [b"SIGUSR1", b"SIGUSR2"])

    def test_nothing_outlives_a_killed_launcher(self):
        lasting_allocation = ["salloc", "-Q", "-N4", "-n4", "sh", "-c", '"$@"; read -r _', "sh"]
        job = self.start(*LITTERER, prefix=lasting_allocation)
        self.read_until(job, b"ready", 4)
        os.kill(pid_on("login", "keel"), signal.SIGKILL)
        self.eventually(lambda: sorted(self.processes().values()) == ["salloc", "sh"])
        job.communicate(b"\n")


class Pals(ClusterTest):
    """The stand-in checks Keel's side only: it takes Keel's flags on trust, and starts the tasks by ssh."""

    def test_relays_are_told_apart_by_their_task_numbers(self):
        mpiexec = self.script("mpiexec", """
            [ "$1 $2 $3 $4 $5" = "-n 3 --ppn 1 --hostfile" ] || exit 1
            hosts=$(cat "$6") task=0
            shift 10
            for host in $hosts; do
                ssh -n "$host" PALS_RANKID=$task SLINGSHOT_VNIS=$task "$@" &
                task=$((task + 1))
            done
            wait""")
        nodes = self.file("nodes", "nid0003\nnid0001\nnid0002\n")
        done = self.launch("--launcher", "pals", "--launcher-exec", mpiexec, *WHERE,
                           env={"PBS_JOBID": "1.login", "PBS_NODEFILE": str(nodes)})
        self.assert_prints(done, ["0 nid0003 0", "1 nid0001 1", "2 nid0002 2"])
