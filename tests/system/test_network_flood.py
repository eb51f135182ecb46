"""A flood from all ranks to all exhausts neither a rank's budget nor a Slingshot card's match entries."""

import os
import unittest

from harness import on_cluster, program, quoted
from networks import counters, on_network

HOSTS = int(os.environ.get("FLOOD_HOSTS", 3))
RANKS_PER_HOST = 4
BUDGET = 256 << 10


class Flood(unittest.TestCase):
    def test_each_rank_is_sent_four_times_its_budget_before_it_receives(self):
        job = quoted(*on_network("cxi"), "keel", "run", "-w", f"nid[0001-{HOSTS:04}]",
                     "--ppn", RANKS_PER_HOST, program("crossfire"), 4 * BUDGET)
        done = on_cluster(job, hosts=HOSTS, env={"KEEL_UNEXPECTED_BYTES": "256K"}, timeout=20 * HOSTS + 60)
        self.assertEqual(done.returncode, 0, done.stderr[-4000:])
        self.assertGreaterEqual(int(done.stdout.removeprefix("received")), 4 * BUDGET)
        ranks = counters(done.stderr)
        self.assertEqual(len(ranks), HOSTS * RANKS_PER_HOST)
        self.assertEqual(len(done.stderr.splitlines()), len(ranks), "there is a notice")
        for rank in ranks:
            self.assertGreater(rank["network_packets"], 0, rank)
            self.assertGreater(rank["credit_stalls"], 0, rank)
            self.assertGreater(rank["unexpected_peak"], 0, rank)
            self.assertLessEqual(rank["unexpected_peak"], BUDGET, rank)
