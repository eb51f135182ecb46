"""A wait for a window's lock shows in `keel status`, and is called a deadlock only if it is one."""

import time
import unittest

from harness import KEEL, program, run
from jobs import JobTest, keel_run

LATECOMER = program("latecomer")
SERVED = ("--genv", "KEEL_LARGE_COPY=pipeline")


class WindowWaits(JobTest):
    def await_status(self, job, line):
        self.read_until(job, b"ready")
        self.eventually(lambda: any(all(part in shown for part in line)
                                    for shown in run(KEEL, "status", job.pid).stdout.splitlines()))

    def test_a_slow_holder_is_shown_and_waited_for(self):
        near = self.start("-n", 3, LATECOMER, "reading")
        served = self.start("-n", 3, *SERVED, LATECOMER, "reading")
        self.await_status(near, ("rank 2 is waiting in MPI_Win_lock", "for rank 0"))
        self.await_status(served, ("rank 2 is waiting in MPI_Win_lock", "for rank 1"))
        time.sleep(2.5)  # longer than the proof of a deadlock takes
        for job in near, served:
            self.assertEqual(job.communicate(b"\n", timeout=60), (b"", b""))
            self.assertEqual(job.returncode, 0)

    def test_a_holder_that_waits_for_the_waiter_is_a_deadlock(self):
        self.assert_fails(keel_run("-n", 3, LATECOMER, "deadlock"), 1, "[deadlock]",
                          "rank 2 waits in MPI_Win_lock", "for rank 0 on the window ledger")


if __name__ == "__main__":
    unittest.main()
