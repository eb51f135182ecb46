"""What particular providers and releases do, by their source, and the strict layers imitate."""

import unittest
from concurrent.futures import ThreadPoolExecutor

from harness import KEEL, program, run
from networks import PROFILES, counters, on_network


def job(network, name, *arguments, **settings):
    return run(*on_network(network), KEEL, "run", "-n", 2, program(name), *arguments, env=settings)


class Providers(unittest.TestCase):
    def succeed(self, *what, **settings):
        done = job(*what, **settings)
        self.assertEqual(done.returncode, 0, done.stderr)
        return done.stderr

    def test_ranks_that_share_receive_buffers_do_not_take_xrc_for_a_second_card(self):
        self.succeed("verbs", "churn", 1, FI_OFI_RXM_USE_SRX="1")

    def test_a_card_of_unknown_speed_is_taken_before_a_slow_one(self):
        self.assertIn("verbs;ofi_rxm, mlx5_0", run(*on_network("verbs"), KEEL, "info").stdout)

    def test_a_user_may_ask_efa_for_huge_pages(self):
        self.succeed("efa", "churn", 1, FI_EFA_USE_HUGE_PAGE="On")

    def test_read_only_memory_that_a_card_refuses_is_copied(self):
        for network in "verbs", "efa", "ucx-strict":
            with self.subTest(network):
                report = self.succeed(network, "read_only")
                self.assertIn("refused to register", report)
                self.assertEqual([rank["copy_free_bytes"] for rank in counters(report)], [0, 0])

    def test_a_short_packet_that_a_card_gives_up_on_ends_the_job(self):
        with ThreadPoolExecutor() as pool:
            jobs = {profile: pool.submit(job, profile, "churn", 1, STRICT_LOSE="1", KEEL_SILENCE_SECONDS="4")
                    for profile in PROFILES}
        for profile, started in jobs.items():
            with self.subTest(profile):
                done = started.result()
                self.assertNotEqual(done.returncode, 0)
                self.assertRegex(done.stderr, r"the network (from|of) rank [01] .* failed: a transfer failed")
