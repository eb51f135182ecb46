"""Jobs on many hosts that go on after deaths. The hosts form a chain, so that news has far to travel."""

import os
import signal

from cluster.common import CHAIN, HOSTS, ClusterTest, pid_on
from harness import program

MORTAL = program("mortal")
TWO_EACH = ["-w", ",".join(HOSTS), "--ppn", 2]


class Surviving(ClusterTest):
    def test_the_others_finish_when_every_rank_of_the_first_host_dies(self):
        done = self.launch("--survive", *TWO_EACH, MORTAL, "in-turn", 0, 2, env=CHAIN)
        self.assertEqual((done.returncode, done.stdout), (0, "survived\n" * 5), done.stderr)
        self.assertEqual([line.split(" was killed")[0] for line in done.stderr.splitlines()],
                         ["keel: rank 0 on nid0001", "keel: rank 1 on nid0001", "keel: rank 2 on nid0002"])

    def test_mpi_init_does_without_a_host_whose_ranks_never_reach_it(self):
        done = self.launch("--survive", *TWO_EACH, MORTAL, "unborn", 0, 1, env=CHAIN)
        self.assertEqual((done.returncode, done.stdout), (0, "survived\n" * 6), done.stderr)

    def test_revocations_reach_every_host_of_a_plain_job(self):
        done = self.launch(*TWO_EACH, program("revoker"), 10, env=CHAIN)
        self.assert_prints(done, ["ready", "heard"] * 8)


class LosingAHost(ClusterTest):
    def lose(self, host, victims, *then):
        """The survivors' addresses are first wanted after the loss."""
        job = self.start("--survive", *TWO_EACH, MORTAL, "await", *victims, *then,
                         prefix=["env", "KEEL_JOB_FAN_OUT=1"])
        self.read_until(job, b"waiting", times=2)
        os.kill(pid_on(host, "keel-relay"), signal.SIGKILL)
        output, errors = job.communicate(timeout=60)
        return job.returncode, output.decode(), errors.decode()

    def test_the_hosts_on_both_sides_of_it_reach_each_other_and_finish(self):
        status, output, errors = self.lose("nid0002", (2, 3))
        self.assertEqual((status, output), (0, "survived\n" * 6), errors)
        self.assertRegex(errors, r"\Akeel: .*nid0002.*; going on without 2 ranks.*\n\Z")

    def test_a_fatal_error_that_follows_is_reported_as_the_loss(self):
        status, _, errors = self.lose("nid0004", (6, 7), "fatal")
        self.assertNotEqual(status, 0, errors)
        self.assertRegex(errors, r"(?s)the job failed: [^\n]*nid0004.*that was fatal to rank")
