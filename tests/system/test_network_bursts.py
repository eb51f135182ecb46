"""Over TCP a burst of short sends leaves in bundles, which wait for no later call and hide no deadlock."""

import unittest

from harness import KEEL, program, run
from networks import counters, on_network


def run_bursts(network, *words, options=()):
    return run(*on_network(network), KEEL, "run", "-n", 2, *options, program("bursts"), *words)


class Bursts(unittest.TestCase):
    def test_a_bundle_leaves_while_its_sender_is_outside_the_library(self):
        for network, options in [("ofi", []), ("ofi", ["--survive"]), ("ucx", [])]:
            with self.subTest(network=network, options=options):
                done = run_bursts(network, "away", options=options)
                self.assertEqual(done.returncode, 0, done.stderr)
                self.assertGreater(counters(done.stderr)[0]["bundled_packets"], 0)

    def test_a_fabric_that_puts_sends_off_loses_nothing(self):
        done = run_bursts("ucx-strict")
        self.assertEqual(done.returncode, 0, done.stderr)

    def test_a_card_gets_each_packet_at_once(self):
        done = run_bursts("cxi")
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assertEqual([rank["bundled_packets"] for rank in counters(done.stderr)], [0, 0])

    def test_a_deadlock_after_bursts_is_proved(self):
        done = run_bursts("ofi", "stuck")
        self.assertNotEqual(done.returncode, 0)
        self.assertIn("[deadlock]", done.stderr)
