"""Files from outside: a full disk, what `keel status` shows, the system calls made, and parallel HDF5."""

import re
import unittest

from harness import KEEL, SOURCE, program, quoted, run
from jobs import NEUTRAL, JobTest, keel_run, needs, needs_plain_build

SCRIBE = program("scribe")


class FullDisk(JobTest):
    def on_small_disk(self, mebibytes, how):
        """Runs three ranks on a file system of 3 MiB that only they see."""
        mount = quoted("mount", "-t", "tmpfs", "-o", "size=3m", "none", self.folder)
        job = quoted(KEEL, "run", "-n", 3, SCRIBE, self.folder / "out.dat", mebibytes, how)
        return run("unshare", "--map-root-user", "--mount", "sh", "-ec", f"{mount}; {job}", env=NEUTRAL)

    def outcomes(self, result):
        self.assertEqual(result.returncode, 0, result.stderr)
        return [line.partition(":")[0] for line in result.stdout.splitlines()]

    def test_what_fits_is_written(self):
        result = self.on_small_disk(3, "together")
        self.assertEqual((self.outcomes(result), result.stderr), (3 * ["written"], ""))

    def test_every_rank_hears_the_cause_of_a_collective_failure(self):
        for how in "together", "reserve":
            with self.subTest(how=how):
                result = self.on_small_disk(4, how)
                self.assertEqual(self.outcomes(result), 3 * ["full"])
                self.assertEqual(result.stdout.count('out.dat": No space left on device'), 3, result.stdout)

    def test_a_program_that_ignores_the_error_is_not_left_in_silence(self):
        result = self.on_small_disk(12, "alone")
        self.assertEqual(self.outcomes(result), 3 * ["full"])
        self.assertRegex(result.stderr, r"keel: cannot write 4 KiB at byte \d+ of .*out.dat.*\[disk-full\]")

    def test_a_fatal_handler_ends_the_job_with_the_cause(self):
        result = self.on_small_disk(30, "fatal")
        self.assertEqual((result.returncode, result.stdout), (1, ""))
        self.assertRegex(result.stderr, r"(?s)keel: the job failed.*No space left on device")
        self.assertRegex(result.stderr, r"(?s)keel: the job failed.*\[disk-full\]")


class Watched(JobTest):
    def test_status_names_the_call_the_file_and_the_missing_rank(self):
        job = self.start("-n", 3, SCRIBE, self.folder / "out.dat", 3, "late")
        wanted = ("rank 0 is running.*holding others up\n"
                  "  ranks 1-2 are waiting in MPI_File_write_all .*collective 0 on 'file out.dat'")
        self.eventually(lambda: re.search(wanted, run(KEEL, "status", job.pid).stdout))
        output, errors = job.communicate(b"\n", timeout=60)
        self.assertEqual((output.count(b"written"), errors), (3, b""))

    @needs("strace")
    @needs_plain_build
    def test_interleaved_pages_become_large_aligned_writes_with_no_read_or_lock(self):
        target = self.folder / "out.dat"
        tracing = ["strace", "-ff", "-o", self.folder / "trace", "-P", target, "-s", 0]
        self.assertEqual(keel_run("-n", 3, *tracing, SCRIBE, target, 24, "together").returncode, 0)
        calls = "".join(trace.read_text() for trace in self.folder.glob("trace.*"))
        writes = re.findall(r"^pwrite64\(.*, (\d+), (\d+)\)", calls, re.MULTILINE)
        self.assertEqual(sorted((int(length), int(start)) for length, start in writes),
                         [(4 << 20, start << 20) for start in range(0, 24, 4)])
        self.assertNotRegex(calls, "read|lock|LK")


class Hdf5(JobTest):
    @needs("h5pcc.mpich")
    @needs_plain_build
    def test_interleaved_columns_come_back(self):
        built = run("h5pcc.mpich", "-shlib", SOURCE / "bench/hdf5/columns.c", "-o", "columns",
                    cwd=self.folder)
        self.assertEqual(built.returncode, 0, built.stderr)
        for width in 1, 50:
            result = keel_run("-n", 3, "./columns", "columns.h5", 300, 500, width, cwd=self.folder)
            self.assertEqual((result.returncode, result.stderr), (0, ""))
            self.assertRegex(result.stdout, r"(?s)Keel.*\nwrite .* ms\nread .* ms")


if __name__ == "__main__":
    unittest.main()
