"""Standard output, standard error and standard input of a job."""

import collections
import hashlib
import os
import pty
import random
import re
import subprocess
import sys
import time
from pathlib import Path

from harness import KEEL, run
from jobs import CONDUCT, JobTest, keel_run, mpiexec, needs

# Writes each line in several parts, so that only the launcher can keep it whole.
SCRIBBLER = """
import os
letter = chr(ord("a") + int(os.environ["PMI_RANK"])).encode()
for line in range(300):
    for part in (letter * 10, letter * 5000, letter * 4990 + b"\\n"):
        os.write(1 + line % 2, part)
"""


def resident_mib(pid):
    return int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) / 1024


class Output(JobTest):
    def test_lines_stay_whole_even_where_both_streams_meet(self):
        job = self.start("-n", 6, sys.executable, "-c", SCRIBBLER, stderr=subprocess.STDOUT)
        lines = collections.Counter(job.communicate(timeout=60)[0].decode().splitlines())
        self.assertEqual(lines, {letter * 10000: 300 for letter in "abcdef"})

    def test_a_slow_line_is_not_torn_by_quick_ones(self):
        script = """if [ $PMI_RANK = 0 ]; then printf slow; sleep 0.3; echo " line"
                    else sleep 0.15; echo quick; fi"""
        self.assert_prints(keel_run("-n", 2, "sh", "-c", script), ["slow line", "quick"])

    def test_the_streams_are_kept_apart(self):
        result = keel_run("-n", 2, "sh", "-c", "echo out; echo err >&2")
        self.assertEqual((result.stdout, result.stderr), ("out\nout\n", "err\nerr\n"))

    def test_last_lines_without_a_newline_do_not_run_together(self):
        self.assertEqual(keel_run("-n", 3, "printf", "x").stdout, "x\nx\nx")

    def test_labels(self):
        for launch, flag, label in [(keel_run, "-l", "{}: "), (mpiexec, "-l", "[{}] "),
                                    (mpiexec, "-prepend-rank", "[{}] "),
                                    (mpiexec, "--tag-output", "[1,{}]<stdout>:")]:
            with self.subTest(flag=flag):
                self.assert_prints(launch(flag, "-n", 2, "sh", "-c", "printf 'a\\n\\nb'; sleep 0.1; echo c"),
                                   [label.format(rank) + text for rank in (0, 1) for text in ("a", "", "bc")])

    def test_a_prompt_shows_and_is_answered(self):
        job = self.start("-n", 1, "sh", "-c", 'printf "Steps? "; read steps; echo "doing $steps"')
        self.assertEqual(self.read_until(job, b"? "), b"Steps? ")
        self.assertEqual(job.communicate(b"12\n", timeout=60), (b"doing 12\n", b""))

    def test_an_open_prompt_does_not_hide_other_ranks(self):
        go = self.folder / "go"
        script = f"""[ $PMI_RANK = 0 ] && printf "Steps? " && exec cat
                     until [ -e {go} ]; do sleep 0.05; done; echo news"""
        job = self.start("-n", 2, "sh", "-c", script)
        self.read_until(job, b"? ")
        go.touch()
        self.assertEqual(self.read_until(job, b"news\n"), b"\nnews\n")

    def test_an_mpi_programs_line_survives_its_crash(self):
        for flags in [(), ("--own-mpi",)]:
            result = keel_run(*flags, "-n", 2, CONDUCT, "crash", 9)
            self.assertEqual(result.stdout, "last line\n")
            self.assertRegex(result.stderr, r"\Alast complaint\nkeel: ")

    def test_a_plain_programs_line_survives_its_crash(self):
        source = self.file("plain.c", '#include <signal.h>\n#include <stdio.h>\n'
                                      'int main(void) { puts("last"); raise(9); }')
        self.assertEqual(keel_run("-n", 1, self.build("cc", source)).stdout, "last\n")

    @needs("gfortran")
    def test_a_fortran_line_survives_a_crash(self):
        source = self.file("plain.f90", "print '(a)', 'last'\ncall kill(getpid(), 9)\nend\n")
        self.assertEqual(keel_run("-n", 1, self.build("gfortran", source)).stdout, "last\n")

    def test_a_python_line_survives_a_crash(self):
        result = keel_run("-n", 1, sys.executable, "-c", "import os; print('last'); os.kill(os.getpid(), 9)")
        self.assertEqual(result.stdout, "last\n")

    def test_output_through_a_wrappers_tee_arrives(self):
        self.assert_prints(keel_run("-n", 2, "bash", "-c", "exec > >(sleep 0.05; cat); echo kept"),
                           ["kept"] * 2)

    def test_a_slow_reader_holds_the_ranks_back_and_loses_nothing(self):
        job = self.start("-n", 2, "sh", "-c", f"yes {'y' * 999} | head -c 100000000")
        time.sleep(1)
        for pid, name in self.processes().items():
            if name.startswith("keel"):
                self.assertLess(resident_mib(pid), 64)
        self.assertEqual(sum(map(len, iter(lambda: job.stdout.read(1 << 20), b""))), 200000000)
        self.assertEqual(job.wait(60), 0)

    def test_a_slow_reader_loses_nothing_of_a_writer_that_outlives_its_rank(self):
        """The rank's own share nearly fills the launcher's window."""
        job = self.start("-n", 1, "sh", "-c", "yes | head -c 4000000; yes | head -c 900000 &")
        time.sleep(2)
        self.assertEqual((len(job.stdout.read()), job.wait(60)), (4900000, 0))

    def test_a_writer_that_never_stops_does_not_keep_the_job(self):
        job = self.start("-n", 1, "sh", "-c", "yes &")
        while job.stdout.read(1 << 16):
            time.sleep(0.01)
        self.assertEqual(job.wait(60), 0)

    def test_a_reader_that_has_had_enough_ends_the_job_quietly(self):
        job = self.start("-n", 2, "yes")
        self.read_until(job, b"y\n")
        job.stdout.close()
        self.assertEqual((job.wait(60), job.stderr.read()), (141, b""))

    def test_a_full_disk_is_reported(self):
        self.assert_fails(run("sh", "-c", '"$0" run -n 2 echo results > /dev/full', KEEL), 1, "[disk-full]")

    def test_closed_streams_do_no_harm(self):
        self.assertEqual(run("sh", "-c", '"$0" run -n 2 "$1" hello <&- >&- 2>&-', KEEL, CONDUCT).returncode,
                         0)


class Input(JobTest):
    def test_any_bytes_pass_through_rank_0_unchanged(self):
        data = random.Random(1).randbytes(20 << 20) + bytes(3 << 20)
        result = keel_run("-n", 3, "sh", "-c", "sleep 0.2; exec cat", input=data, text=False)
        self.assertEqual(hashlib.sha256(result.stdout).digest(), hashlib.sha256(data).digest())

    def test_input_from_a_file_reaches_rank_0_only(self):
        for flags, counts in [((), ["0: 3", "1: 0"]), (("--stdin", "none"), ["0: 0", "1: 0"])]:
            with self.file("input", "a\nb\nc\n").open() as source:
                self.assert_prints(keel_run(*flags, "-l", "-n", 2, "wc", "-l", stdin=source), counts)

    def test_input_that_is_not_read_is_not_hoarded(self):
        with (self.folder / "huge").open("wb+") as source:
            source.truncate(1 << 30)
            self.assertEqual(keel_run("-n", 2, "sleep", 0.3, stdin=source).returncode, 0)
            self.assertLess(os.lseek(source.fileno(), 0, os.SEEK_CUR), 4 << 20)

    def test_input_from_a_terminal(self):
        keyboard, terminal = pty.openpty()
        self.addCleanup(os.close, keyboard)
        self.addCleanup(os.close, terminal)
        os.write(keyboard, b"typed\n\x04")
        self.assert_prints(keel_run("-n", 2, "cat", stdin=terminal), ["typed"])

    def test_inherited_descriptors_reach_the_ranks(self):
        self.assert_prints(run("bash", "-c", '"$0" run -n 1 cat <(echo substituted)', KEEL), ["substituted"])
