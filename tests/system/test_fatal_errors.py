"""A fatal MPI error ends the job with one report that gives the facts, the call and the cause."""

import unittest

from harness import KEEL, program, run
from jobs import needs_plain_build


class FatalErrors(unittest.TestCase):
    def check_report(self, mistake, *parts):
        for abi in ("mpich", "standard"):
            with self.subTest(abi=abi):
                result = run(KEEL, "run", "-n", "2", program("misuse", abi), mistake)
                self.assertEqual(result.returncode, 1, result.stderr)
                for part in parts:
                    self.assertEqual(result.stderr.count(part), 1, result.stderr)

    def test_a_bad_rank(self):
        self.check_report("rank", "[invalid-rank]", "dest is 7, but the communicator has ranks 0 to 1",
                          "count=1, datatype=MPI_INT, dest=7, tag=5, comm=MPI_COMM_WORLD)")

    def test_a_tag_that_wrapped(self):
        self.check_report("tag", "[tag-too-large]")

    def test_a_count_that_wrapped(self):
        self.check_report("count", "[count-overflow]", "3000000000")

    def test_errors_abort_ends_the_job_too(self):
        self.check_report("abort-handler", "[invalid-rank]")

    def test_an_error_that_the_program_raises(self):
        self.check_report("raised", "MPI_ERR_DIMS")

    def test_a_null_window(self):
        self.check_report("window", "win=MPI_WIN_NULL)")

    @needs_plain_build
    def test_the_rank_that_lacked_memory_for_a_collective_is_blamed_and_not_the_next(self):
        self.check_report("scratch", "[allocation-failed]", "failed: rank 0 on", "MPI_Iscan(")

    def test_a_call_before_init(self):
        self.check_report("early", "[mpi-call-outside-init]", "before MPI_Init", "MPI_Comm_rank(")

    def test_a_call_after_finalize(self):
        self.check_report("late", "[mpi-call-outside-init]", "after MPI_Finalize", "MPI_Barrier(")
