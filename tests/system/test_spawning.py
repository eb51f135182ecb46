"""Spawned jobs: where they run, their output, how a family ends, and published names."""

import json
import os
import re
import signal
import socket
import stat
import time
from pathlib import Path

from harness import KEEL, SOURCE, TREE, new_history, on_cluster, program, quoted, run
from jobs import NEUTRAL, JobTest, keel_run, needs_peer
from networks import on_network

FAMILY = program("family")
HOST = socket.gethostname()


class Spawning(JobTest):
    def tearDown(self):
        self.eventually(lambda: not self.processes())

    def launch(self, *words, env=None):
        return keel_run(*words, env={**self.mark, **(env or {})})

    def alone(self, *words, env=None):
        return run(FAMILY, *words, env={**NEUTRAL, **self.mark, **(env or {})})

    def test_the_launcher_waits_for_children_and_labels_their_output(self):
        done = self.launch("-n", 1, "-l", "--env", "HEIRLOOM=a ring", FAMILY, "outlive")
        self.assert_prints(done, ["1.0: alone with a ring"])

    def test_no_line_is_torn_by_another_job(self):
        self.assert_prints(self.launch("-n", 1, FAMILY, "chatter"), ["p" * 20000, "c" * 20000] * 200)

    @needs_peer("mpich")
    def test_parents_and_children_may_dial_each_other_at_once(self):
        done = run(*on_network("ofi-current"), KEEL, "run", "-n", 1, FAMILY, "churn", 3,
                   env={**NEUTRAL, **self.mark}, timeout=200)
        self.assertEqual((done.returncode, done.stdout), (0, "3 children\n"), done.stderr)

    def test_the_universe_has_the_slots_of_the_hosts(self):
        self.assert_prints(self.launch("-n", 1, "-w", "localhost:5", FAMILY, "universe"), ["5"])
        self.assert_prints(self.launch("-n", 2, "-usize", 1, FAMILY, "universe"), ["2", "2"])
        machine = {"HWLOC_SYNTHETIC": "core:6 pu:2"}
        self.assert_prints(self.launch("-n", 1, FAMILY, "universe", env=machine), ["6"])
        stated = {"MPIEXEC_UNIVERSE_SIZE": "9"}
        self.assert_prints(self.launch("-n", 1, FAMILY, "universe", env=stated), ["9"])
        self.assert_prints(self.alone("universe", env=stated), ["9"])

    def test_the_first_job_frees_its_slots_when_it_ends(self):
        self.assert_prints(self.launch("-n", 1, "-usize", 1, FAMILY, "inherit"), [])

    def test_an_agreement_does_not_wait_for_a_parent_that_has_finalized(self):
        self.assert_prints(self.launch("-n", 1, FAMILY, "abstain"), ["told", "told"])

    def test_a_child_that_has_finalized_cannot_connect_again(self):
        self.assert_prints(self.launch("-n", 1, FAMILY, "revisit"), ["refused"])

    def test_a_port_keeps_no_descriptor_for_a_caller_that_gave_up(self):
        self.assert_prints(self.launch("-n", 1, FAMILY, "pester"), [])

    def test_children_wait_for_a_parent_that_is_late(self):
        env = {"KEEL_CONNECT_SECONDS": "1", "KEEL_TRANSPORTS": "ofi"}
        self.assert_prints(self.launch("-n", 2, FAMILY, "dawdle", 1, env=env), [f"child 0 on {HOST}"])

    def test_a_deadlock_is_proved_once_the_children_are_disconnected(self):
        self.assertIn("[deadlock]", self.launch("-n", 2, FAMILY, "deadlock", 1).stderr)

    def test_a_list_of_no_hosts_is_as_good_as_none(self):
        self.assert_prints(self.launch("-n", 1, FAMILY, "place", 1, " ,"), [f"child 0 on {HOST}"])

    def test_a_killed_child_gets_the_one_report(self):
        report = self.folder / "report"
        done = self.launch("-n", 2, "--report", report, FAMILY, "fail", "child", "kill")
        self.assert_fails(done, 137, "the job failed: in spawned job 1, rank 1 (family)", "was killed")
        self.assertEqual(json.loads(report.read_text())["cause"], "killed")

    def test_a_parent_that_aborts_gets_the_one_report(self):
        self.assert_fails(self.launch("-n", 2, FAMILY, "fail", "parent", "abort"), 7,
                          f"the job failed: rank 1 on {HOST} called MPI_Abort")

    def test_a_child_that_fails_before_mpi_init_is_an_error_of_the_call(self):
        script = f'[ "$PMI_RANK" = 0 ] && exec {quoted(FAMILY)}; exit 3'
        done = self.launch("--survive", "-n", 1, FAMILY, "try", "sh", "-c", script)
        self.assertEqual((done.returncode, done.stderr), (0, ""))
        self.assertIn(f"rank 1 (sh) on {HOST} exited with status 3", done.stdout)

    def test_a_spawn_with_a_dead_parent_fails_and_the_job_goes_on(self):
        done = self.launch("--survive", "-n", 3, FAMILY, "bereaved")
        self.assertEqual((done.returncode, done.stdout, done.stderr.count("keel: ")), (0, "told\n" * 2, 1),
                         done.stderr)

    def waiting_family(self):
        job = self.start("-n", 1, FAMILY, "fail", "nobody")
        self.read_until(job, b"ready", 3)
        return job

    def test_a_signal_ends_the_family_with_one_report(self):
        job = self.waiting_family()
        job.terminate()
        report = job.communicate(timeout=60)[1].decode()
        self.assertEqual((job.returncode, report.count("keel: ")), (143, 1), report)
        self.assertIn("[interrupted]", report)

    def test_nothing_outlives_a_killed_launcher(self):
        self.waiting_family().kill()

    def test_the_loss_of_a_childs_launcher_ends_the_family(self):
        job = self.waiting_family()
        launcher, = (pid for pid, name in self.processes().items() if name == "keel" and pid != job.pid)
        os.kill(launcher, signal.SIGKILL)
        self.assertIn(b"the launcher of spawned job 1 was killed by signal 9", job.communicate(timeout=60)[1])
        self.assertEqual(job.returncode, 137)

    def test_every_rank_is_replaced_and_then_a_replacement(self):
        done = self.launch("--survive", "-n", 3, FAMILY, "replace", 4)
        self.assertEqual(sorted(done.stdout.splitlines()), [f"rank {n} of 3 is done" for n in range(3)],
                         done.stderr)
        self.assertEqual((done.returncode, done.stderr.count("going on without it")), (0, 4), done.stderr)
        self.assertIn("keel: spawned job 1: rank 0", done.stderr)

    def test_a_family_with_no_survivor_fails(self):
        done = self.launch("--survive", "-n", 1, FAMILY, "perish")
        self.assertEqual(done.returncode, 137)
        self.assertEqual(done.stderr.count("the job failed"), 1, done.stderr)

    def test_children_get_the_variables_that_their_parents_got(self):
        script = 'echo "$(grep -z ^PWD= /proc/$$/environ | tr -d "\\0") $HWLOC_PLUGINS_PATH" >seen'
        self.launch("-n", 1, "--wdir", self.folder, FAMILY, "try", "sh", "-c", script,
                    env={"HWLOC_PLUGINS_PATH": "/plugins"})
        self.assertEqual((self.folder / "seen").read_text(), f"PWD={self.folder} /plugins\n")

    def test_a_launcher_whose_ranks_are_all_dead_sleeps_while_their_children_run(self):
        job = self.start("--survive", "-n", 1, FAMILY, "orphan")
        self.read_until(job, b"orphaned")

        def wakings():
            status = Path(f"/proc/{job.pid}/status").read_text()
            return sum(map(int, re.findall(r"ctxt_switches:\s+(\d+)", status)))

        before = wakings()
        time.sleep(0.5)
        self.assertLess(wakings() - before, 100)
        job.terminate()

    def test_a_singleton_spawns_and_hears_why_not(self):
        self.assert_prints(self.alone("place", 2, env={"KEEL_LAUNCHER": "none"}),
                           [f"child {n} on {HOST}" for n in range(2)])
        self.assertIn("there is no program /none", self.alone("try", "/none").stdout)

    def test_a_singleton_and_its_children_share_their_fate(self):
        self.assert_fails(self.alone("fail", "child", "abort"), 7, "the job failed: in spawned job 1, rank 1")
        done = self.alone("fail", "parent", "abort")
        self.assert_fails(done, 7, "MPI_Abort with code 7")

    @needs_peer("mpich")
    def test_ranks_of_a_foreign_launcher_spawn(self):
        done = run(SOURCE / "bench" / "peer", "mpich", "run", "-n", 2,
                   "env", f"LD_LIBRARY_PATH={TREE / 'lib'}", FAMILY, "place", 2,
                   env={**NEUTRAL, **self.mark}, timeout=200)
        self.assert_prints(done, [f"child {n} on {HOST}" for n in range(2)])

    def test_a_name_is_private_and_goes_with_its_publisher(self):
        killed = self.start("-n", 1, FAMILY, "serve", "ocean")
        self.read_until(killed, b"published")
        self.assert_fails(self.alone("serve", "ocean", env=self.history), 1, "has published the name 'ocean'")
        killed.kill()
        self.eventually(lambda: not self.processes())
        self.assert_fails(self.alone("visit", "ocean", env=self.history), 1, "no running process")

        server = self.start("-n", 1, FAMILY, "serve", "ocean")
        self.read_until(server, b"published")
        folder = Path(self.history["KEEL_STATE_DIR"], "names")
        self.assertEqual([stat.S_IMODE(path.stat().st_mode) for path in (folder, *folder.iterdir())],
                         [0o700, 0o600])
        self.assert_prints(self.alone("visit", "ocean", env=self.history), ["visited"])
        self.assertEqual((server.wait(60), list(folder.iterdir())), (0, []))

    def test_a_folder_of_names_that_others_can_use_is_refused(self):
        state = new_history()
        folder = Path(state["KEEL_STATE_DIR"], "names")
        folder.mkdir(parents=True)
        folder.chmod(0o777)
        self.assert_fails(self.alone("serve", "ocean", env=state), 1, "is not private to this user")

    def assert_sections(self, done, *sections):
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr)
        self.assertEqual([sorted(part.splitlines()) for part in done.stdout.split("--\n")], list(sections),
                         done.stderr)

    def test_over_ssh_children_take_free_slots_and_avoid_a_lost_host(self):
        done = on_cluster(f"""
            cd {quoted(self.folder)}
            family={quoted(FAMILY)}
            keel run -w nid0001:2,nid0002:1,nid0003:2 -n 1 $family place 3
            echo --
            keel run -w nid0001 -n 1 $family place 2 nid0003,nid0002
            echo --
            keel run -w nid0001:1,nid0009:1,nid0002:1 -n 1 $family retry 1
            echo --
            HOSTS=nid0002 keel run -w nid0001 -n 1 --launcher-exec ssh $family try {quoted(self.folder)} |
                grep -o 'not an executable file'
            echo --
            KEEL_SILENCE_SECONDS=4 keel run --survive -w nid0001:1,nid0002:2,nid0003:1 -n 3 \\
                $family replace 1 wait > out & job=$!
            until grep -qs doomed out; do sleep 0.02; done
            cluster-kill nid0001
            wait $job; cat out""", hosts=3)
        self.assert_sections(done, ["child 0 on nid0001", "child 1 on nid0002", "child 2 on nid0003"],
                             ["child 0 on nid0003", "child 1 on nid0002"], ["child 0 on nid0002"],
                             ["not an executable file"],
                             ["child 0 on nid0003", "doomed", *(f"rank {n} of 3 is done" for n in range(3))])

    def test_under_slurm_children_stay_in_the_allocation(self):
        done = on_cluster(f"""
            salloc -Q -N 2 --ntasks-per-node 1 bash -ec '
                keel run -n 1 $0 place 1
                echo --
                HOSTS=nid0003 keel run -n 1 $0 try $0 | grep -o "nid0003 is not in this job.s allocation"
                echo --
                srun --mpi=pmi2 -n 2 $0 place 1 nid0002' {quoted(FAMILY)}""", hosts=3, slurm=True)
        self.assert_sections(done, ["child 0 on nid0002"], ["nid0003 is not in this job's allocation"],
                             ["child 0 on nid0002"])
