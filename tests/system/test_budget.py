"""The budget for unexpected messages holds, and gives way only when a job could not finish otherwise."""

import unittest

from harness import KEEL, program, run

MIB = 1 << 20
NOTICE = "because the job could not go on otherwise"
TRANSPORTS = ["shm", "ofi"]


class Budget(unittest.TestCase):
    def backlog(self, *arguments, budget="256K", transport="shm", ranks=3):
        done = run(KEEL, "run", "-n", ranks, program("backlog"), *arguments,
                   env={"KEEL_UNEXPECTED_BYTES": budget, "KEEL_TRANSPORTS": transport})
        self.assertEqual(done.returncode, 0, done.stderr)
        return done

    def assert_buffered_within(self, done, budget):
        buffered = int(done.stdout.split()[1])
        self.assertLessEqual(buffered, budget)
        self.assertGreater(buffered, budget // 8)

    def test_a_slow_third_rank_is_no_reason_to_grow_even_after_ten_seconds(self):
        done = self.backlog("slow-third", 12)
        self.assertEqual(done.stderr, "")
        self.assert_buffered_within(done, MIB // 4)

    def test_a_message_on_its_way_is_no_reason_to_grow(self):
        for transport in TRANSPORTS:
            with self.subTest(transport):
                self.assertNotIn(NOTICE, self.backlog("held-up-third", transport=transport).stderr)

    def test_a_cycle_through_a_parked_send_grows_the_budget_and_says_so_once(self):
        for transport in TRANSPORTS:
            with self.subTest(transport):
                self.assertEqual(self.backlog("cycle", transport=transport).stderr.count(NOTICE), 1)

    def test_a_cycle_through_a_rank_that_polls_ends_too(self):
        self.assertEqual(self.backlog("cycle-polling", budget="1500K").stderr.count(NOTICE), 1)

    def test_a_stall_between_jobs_is_sat_out_only_once(self):
        """The budget doubles nine times, and ten seconds for each would pass the time limit."""
        self.assertIn(NOTICE, self.backlog("spawned", budget="4K", transport="shm,ofi", ranks=1).stderr)

    def test_the_budget_shrinks_again(self):
        self.assert_buffered_within(self.backlog("cycle-twice"), MIB // 4)

    def test_a_program_within_the_budget_hears_nothing(self):
        self.assertEqual(self.backlog("cycle", budget="64M").stderr, "")
