"""Starting or ending MPI out of order ends the job, and the report says what was wrong."""

import unittest

from harness import KEEL, program, run


class Lifecycle(unittest.TestCase):
    def assert_last_step_fails(self, steps, words):
        for abi in "mpich", "standard":
            with self.subTest(abi=abi):
                result = run(KEEL, "run", "-n", 1, program("lifecycle", abi), *steps)
                self.assertNotEqual(result.returncode, 0)
                self.assertEqual(result.stdout.split(), steps[:-1])
                self.assertIn(words, result.stderr)

    def test_second_init(self):
        self.assert_last_step_fails(["init", "init"], "already initialized")

    def test_init_after_finalize(self):
        self.assert_last_step_fails(["init", "finalize", "init"], "again after MPI_Finalize")

    def test_finalize_without_init(self):
        self.assert_last_step_fails(["finalize"], "before MPI_Init")

    def test_second_finalize(self):
        self.assert_last_step_fails(["init", "finalize", "finalize"], "after MPI_Finalize")

    def test_abort_works_before_init_and_after_finalize(self):
        self.assert_last_step_fails(["abort"], "[app-abort]")
        self.assert_last_step_fails(["init", "finalize", "abort"], "[app-abort]")

    def test_abort_on_self_ends_the_ranks_that_wait(self):
        start = [program("lifecycle"), "init"]
        result = run(KEEL, "run", "-n", 2, *start, "barrier", ":", "-n", 1, *start, "abort")
        self.assertEqual(result.returncode, 7)
        self.assertEqual(result.stderr.count("[app-abort]"), 1)
        self.assertIn("rank 2", result.stderr)
