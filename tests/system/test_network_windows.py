"""Puts and gets between nodes go by RDMA where they can, and arrive all the same where they cannot."""

import unittest

from harness import KEEL, program, run
from networks import PROFILES, counters, on_network

NOTICE = "refused to register"
# What each rank of `window_traffic` puts, and gets: in transfers that TCP does by RDMA, and in all.
LONG_BYTES = 8 * (65537 + 199994)
ALL_BYTES = LONG_BYTES + 8 * (1 + 8 + 4097 + 8192 + 30000 + 65536) + 4 * 3000


class Windows(unittest.TestCase):
    def traffic(self, network, *arguments, notices=0, **settings):
        done = run(*on_network(network), KEEL, "run", "-n", 2, program("window_traffic"), *arguments,
                   env=settings)
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assertEqual(done.stderr.count(NOTICE), notices, done.stderr)
        first, second = counters(done.stderr)
        return first, second

    def assert_by_rdma(self, ranks, least, most):
        for rank in ranks:
            for name in "rdma_put_bytes", "rdma_get_bytes":
                self.assertIn(rank[name], range(least, most + 1), name)
            self.assertLessEqual(rank["pinned_bytes"], 512 << 10, "only the stage outlasts the window")

    def test_a_card_carries_long_and_short_transfers(self):
        for profile in PROFILES:
            with self.subTest(profile):
                # The strict fabric says "not now" at random, and those transfers are served.
                self.assert_by_rdma(self.traffic(profile), ALL_BYTES // 2, ALL_BYTES)

    def test_tcp_carries_only_long_ones(self):
        for network in "ofi", "ucx", "ucx-strict":
            with self.subTest(network):
                self.assert_by_rdma(self.traffic(network), LONG_BYTES // 2, LONG_BYTES)

    def test_a_window_that_is_refused_is_served(self):
        for network in "verbs", "ucx-strict":
            with self.subTest(network):
                self.assert_by_rdma(self.traffic(network, notices=1, STRICT_REFUSE="first"), 0, 0)

    def test_a_transfer_whose_buffer_is_refused_is_served(self):
        """The first two registrations are the window and the stage."""
        self.assert_by_rdma(self.traffic("cxi", notices=1, STRICT_REFUSE="2"), 1, ALL_BYTES - LONG_BYTES)

    def test_a_window_beyond_the_bound_is_served(self):
        ranks = self.traffic("efa", KEEL_PINNED_BYTES="1M")
        self.assert_by_rdma(ranks, 0, 0)
        self.assertLessEqual(max(rank["pinned_peak"] for rank in ranks), 1 << 20)

    def test_the_target_need_not_call_mpi(self):
        for network in "ofi", "ucx":
            with self.subTest(network):
                self.assert_by_rdma(self.traffic(network, "absent")[:1], 200000, 200000)

    def test_the_thread_that_serves_a_window_hides_no_deadlock(self):
        done = run(*on_network("ofi"), KEEL, "run", "-n", 2, program("window_traffic"), "deadlock")
        self.assertIn("[deadlock]", done.stderr)

    def test_the_targets_death_fails_the_flush(self):
        for network in "ucx", "efa":
            with self.subTest(network):
                done = run(*on_network(network), KEEL, "run", "-n", 2, "--survive", program("window_traffic"),
                           "die")
                self.assertEqual(done.stdout, "the flush failed\n", done.stderr)
