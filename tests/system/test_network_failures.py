"""Transports when a peer dies, when a connection breaks between live ranks, and when a host falls silent.

FAILURE_SEEDS=50 tries that many moments of death on each network, conda-forge's libraries included.
"""

import os
import random
import unittest
from concurrent.futures import ThreadPoolExecutor

from harness import KEEL, on_cluster, program, quoted, run
from networks import PROFILES, on_network

SEEDS = int(os.environ.get("FAILURE_SEEDS", 1))
REAL = ["ofi", "ucx"] + (["ofi-current", "ucx-current"] if SEEDS > 1 else [])
BEREAVED = program("bereaved")
PARTITION = "cluster-cut nid0003", "sleep 2; cluster-heal nid0003"
POWER_CUT = "", "sleep 0.5; cluster-kill nid0003"
IMPATIENT = {"KEEL_SILENCE_SECONDS": "4"}


def job(network, flags, *arguments, env=None):
    return run(*(on_network(network) if network else []), KEEL, "run", *flags, BEREAVED, *arguments, env=env)


def on_hosts(network, flags, before, after):
    """A job on three hosts. Its traffic starts between two scripts, and ends after the second."""
    placing = ["-w", "nid[0001-0003]", "-n", 3]
    start = quoted(*on_network(network), KEEL, "run", *flags, *placing, BEREAVED, "await")
    return on_cluster(f"""
        notes=$(mktemp -d); trap 'rm -r "$notes"' EXIT
        export BEREAVED_START=$notes/start BEREAVED_END=$notes/end
        touch "$notes/out"
        {start} > "$notes/out" &
        while [ "$(grep -c ready "$notes/out")" != 3 ] && kill -0 $!; do sleep 0.05; done
        {before}
        touch "$BEREAVED_START"
        {after}
        touch "$BEREAVED_END"
        wait $!
        cat "$notes/out"
        """, hosts=3)


class Deaths(unittest.TestCase):
    def check_survivors(self, how, networks, latest):
        chance = random.Random(int(os.environ.get("SEED", 1)))
        for network in networks:
            for seed in range(SEEDS):
                victim, moment = chance.randrange(3), chance.randrange(latest)
                with self.subTest(network=network, victim=victim, moment=moment):
                    done = job(network, ["--survive", "-n", 3], how, victim, moment, env={"SEED": str(seed)})
                    self.assertEqual((done.returncode, done.stdout.count("survived 1")), (0, 2), done.stderr)
                    self.assertNotIn("UCX  ", done.stderr)

    def test_survivors_go_on_and_keep_their_buffers_when_a_rank_dies_amid_long_messages(self):
        self.check_survivors("die", [None, *REAL, *PROFILES, "ucx-strict"], 150_000)

    def test_survivors_find_each_other_when_a_rank_dies_before_mpi_init(self):
        self.check_survivors("stillborn", REAL, 1)

    def test_survivors_find_each_other_when_a_rank_dies_in_mpi_init(self):
        self.check_survivors("stillborn", ["ofi"], 250_000)

    def test_a_plain_job_blames_the_rank_that_died_and_not_those_that_lost_it(self):
        for network in *REAL, "cxi":
            with self.subTest(network=network):
                done = job(network, ["-n", 3], "die", 2, 150_000)
                self.assertRegex(done.stderr, r"the job failed: rank 2 on \S+ was killed by signal 9")


class Outages(unittest.TestCase):
    """These mostly wait, so all are started at once."""

    @classmethod
    def setUpClass(cls):
        pool = ThreadPoolExecutor(8)
        cls.addClassCleanup(pool.shutdown)
        breaks = [("ofi", "deaf"), ("ofi", "reset"), ("ofi", "lose"), ("ucx", "deaf")]
        cls.broken = {(network, how): pool.submit(job, network, ["--survive", "-n", 2], how, 1, 100_000,
                                                  env=IMPATIENT) for network, how in breaks}
        cls.partitions = {network: pool.submit(on_hosts, network, [], *PARTITION) for network in REAL}
        cls.power_cuts = {network: pool.submit(on_hosts, network, ["--survive"], *POWER_CUT)
                          for network in REAL}

    def test_a_link_that_breaks_between_live_ranks_ends_the_job_and_names_both(self):
        for (network, how), started in self.broken.items():
            with self.subTest(network=network, how=how):
                done = started.result()
                self.assertNotEqual(done.returncode, 0)
                self.assertIn("[network-failure]", done.stderr)
                self.assertRegex(done.stderr, r"from rank [01] on \S+ to rank [01] on \S+ failed: \w")

    def test_a_short_partition_on_first_contact_only_slows_a_job(self):
        for network, started in self.partitions.items():
            with self.subTest(network=network):
                done = started.result()
                self.assertEqual((done.returncode, done.stdout.count("survived 0")), (0, 3), done.stderr)

    def test_transfers_stuck_towards_a_silent_host_hold_up_neither_the_living_nor_the_end(self):
        for network, started in self.power_cuts.items():
            with self.subTest(network=network):
                done = started.result()
                self.assertEqual((done.returncode, done.stdout.count("survived 1")), (0, 2), done.stderr)


if __name__ == "__main__":
    unittest.main()
