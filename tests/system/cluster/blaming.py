"""Which lost hosts `keel run` remembers. Each test needs a fresh cluster."""

import os
import signal

from cluster.common import HOSTS, LITTERER, pid_on
from cluster.losing_hosts import COUNTER, SILENCE, LosingTest
from harness import program, run


class BlamingTest(LosingTest):
    def lose_the_only_host(self):
        prefix = [*self.allocation, "env", f"KEEL_SILENCE_SECONDS={SILENCE}"]
        job = self.start("-w", "nid0001", "-n", 1, *LITTERER, prefix=prefix)
        self.first_output = self.read_until(job, b"ready")
        self.fault("cut", "nid0001")
        self.assertIn("[node-failure]", self.finished(job).stderr)
        self.fault("heal", "nid0001")


class OverSsh(BlamingTest):
    def test_a_job_that_survives_records_a_loss_while_it_runs(self):
        job = self.begin("--survive", *COUNTER)
        self.fault("kill", "nid0002", "nid0004")
        self.eventually(lambda: list(self.remembered()) == ["nid0002", "nid0004"])
        job.send_signal(signal.SIGUSR1)
        self.assert_counted(job, [0, 2])

    def test_a_launcher_that_loses_the_network_blames_nobody(self):
        job = self.begin(*LITTERER, chain=True)
        run("cluster-cut", *HOSTS, check=True)
        self.assertIn("[node-failure]", self.finished(job).stderr)
        self.assertEqual(self.remembered(), {})

    def test_nor_does_one_whose_own_ranks_survive(self):
        self.allocation = ["nsenter", "--target", pid_on("nid0001", "sshd"), "--net", "--uts"]
        job = self.begin("--survive", program("castaway"))
        self.fault("cut", "nid0001")
        self.assert_shrinks(job, *HOSTS[1:])
        self.assertEqual(self.remembered(), {})

    def test_the_silence_of_the_only_host_proves_nothing(self):
        self.lose_the_only_host()
        self.assertEqual(self.remembered(), {})

    def test_killed_processes_and_mistyped_names_blame_nobody(self):
        for name in ("keel-relay", "keel-agent"):
            job = self.begin("sh", "-c", "echo ready; exec sleep 600")
            os.kill(pid_on("nid0002", name), signal.SIGKILL)
            self.assertIn("nid0002", self.finished(job).stderr)
            self.eventually(lambda: not self.processes())
        mistyped = self.launch("-w", "nid0001,nid002", "true", env=self.history)
        self.assertIn("[hostname-unresolved]", mistyped.stderr)
        self.assertEqual(self.remembered(), {})

    def test_a_killed_relay_that_refuses_the_call_of_a_new_parent_is_not_blamed(self):
        job = self.begin("--survive", *COUNTER, chain=True)
        upper, lower = (pid_on(host, "keel-relay") for host in ("nid0002", "nid0003"))
        os.kill(upper, signal.SIGSTOP)
        os.kill(lower, signal.SIGKILL)
        os.kill(upper, signal.SIGKILL)
        self.assertIn(b"nid000", job.stderr.readline())
        self.assertIn(b"nid000", job.stderr.readline())
        job.send_signal(signal.SIGUSR1)
        self.assertEqual(self.finished(job).returncode, 0)
        self.assertEqual(self.remembered(), {})

    def test_a_host_that_is_down_at_launch_is_recorded(self):
        self.fault("kill", "nid0003")
        self.assertEqual(self.launch("-w", ",".join(HOSTS), "true", env=self.history).returncode, 1)
        self.assertEqual(self.remembered(), {"nid0003": ["node-failure"]})

    def test_a_full_or_read_only_disk_fails_no_job(self):
        run("mount", "-t", "tmpfs", "-o", "size=4k", "tmpfs", self.folder, check=True)
        self.addCleanup(run, "umount", self.folder)
        self.file("ballast", "x")
        for mode, reason in (("rw", "No space left"), ("ro", "Read-only file system")):
            run("mount", "-o", f"remount,{mode}", self.folder, check=True)
            done = self.launch("-n", 2, "--survive", program("crashes"), "faulty_memory",
                               env={"KEEL_STATE_DIR": self.folder})
            self.assertEqual(done.returncode, 0, done.stderr)
            self.assertRegex(done.stderr, f"is not remembered: .*{reason}")
        self.assertEqual([path.name for path in self.folder.glob("incidents/*")], [".pruned"])


class UnderSlurm(BlamingTest):
    allocation = ["salloc", "-Q", "--no-kill", "-N4"]

    def test_the_scheduler_bears_out_the_silence_of_the_only_host(self):
        self.lose_the_only_host()
        self.assertEqual(self.remembered(), {"nid0001": ["node-failure"]})

    def test_a_cancelled_job_blames_nobody(self):
        job = self.begin(*LITTERER, chain=True)
        run("scancel", "--signal=KILL", "1.0", check=True)
        self.assertNotEqual(self.finished(job).returncode, 0)
        self.assertEqual(self.remembered(), {})
