"""Over libfabric, every byte arrives whatever the card refuses to register. `churn` checks each word."""

import unittest

from harness import KEEL, program, run
from networks import PROFILES, counters, on_network

MIB = 1 << 20
NOTICE = "refused to register"


def long_bytes(rounds):
    """What each rank of `churn` receives in messages that are long enough to be read."""
    return rounds * 4 * MIB


class Registration(unittest.TestCase):
    def churn(self, profile, rounds, **settings):
        return run(*on_network(profile), KEEL, "run", "-n", 2, program("churn"), rounds, env=settings)

    def check_each_profile(self, check, rounds, notices=0, **settings):
        for profile in PROFILES:
            with self.subTest(profile=profile):
                done = self.churn(profile, rounds, **settings)
                self.assertEqual(done.returncode, 0, done.stderr)
                self.assertEqual(done.stderr.count(NOTICE), notices, done.stderr)
                first, second = counters(done.stderr)
                check(first)
                check(second)

    def assert_all_copied(self, rank):
        self.assertEqual((rank["copy_free_bytes"], rank["pinned_peak"]), (0, 0))

    def assert_some_copied(self, rank):
        for name in "copy_free_bytes", "registrations_refused", "fallback_bytes":
            self.assertGreater(rank[name], 0, name)

    def test_all_is_copied_when_the_first_user_buffer_is_refused(self):
        def check(rank):
            self.assert_all_copied(rank)
            self.assertGreaterEqual(rank["fallback_bytes"], long_bytes(2))
        self.check_each_profile(check, 2, notices=1, STRICT_REFUSE="first")

    def test_transfers_are_copy_free_until_the_hundredth_registration(self):
        self.check_each_profile(self.assert_some_copied, 16, notices=1, STRICT_REFUSE="100")

    def test_refusals_at_random_cost_only_some_transfers_a_copy(self):
        self.check_each_profile(self.assert_some_copied, 12, notices=1, STRICT_REFUSE="random")

    def test_pinned_memory_stays_within_its_bound(self):
        def check(rank):
            self.assertIn(rank["pinned_peak"], range(1, 2 * MIB + 1))
            self.assertGreater(rank["copy_free_bytes"], 0)
        self.check_each_profile(check, 2, KEEL_PINNED_BYTES="2M")

    def test_direct_copies_nothing(self):
        def check(rank):
            self.assertEqual((rank["copy_free_bytes"], rank["fallback_bytes"]), (long_bytes(2), 0))
        self.check_each_profile(check, 2, KEEL_REGISTRATION="direct")

    def test_direct_makes_a_refusal_an_error(self):
        done = self.churn("verbs", 2, KEEL_REGISTRATION="direct", STRICT_REFUSE="first")
        self.assertNotEqual(done.returncode, 0)
        self.assertIn("cannot register 1 MiB with the network", done.stderr)
        self.assertIn("unset KEEL_REGISTRATION", done.stderr)

    def test_copy_asks_for_no_registration(self):
        self.check_each_profile(self.assert_all_copied, 2, KEEL_REGISTRATION="copy", STRICT_REFUSE="first")
