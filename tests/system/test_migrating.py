"""The flags and commands of docs/migrating.md do what the page says."""

import os
import re
import unittest

from harness import KEEL, SOURCE, run
from jobs import JobTest, keel_run, mpiexec

PAGE = (SOURCE / "docs/migrating.md").read_text()


def section(heading):
    return PAGE.partition(f"# {heading}\n")[2].partition("\n#")[0]


def flags_that_are(outcome):
    """Each with the launcher that takes the place of its own."""
    rows = re.findall(rf"(?m)^\| (.+) \| (`.+`) \| {outcome}", section("Flags"))
    return [(keel_run if origin == "srun" else mpiexec, flags.split())
            for origin, cell in rows for flags in re.findall("`(.+?)`", cell)]


class Migrating(JobTest):
    def results(self, outcome):
        self.file("hosts", "localhost:2\n")
        cases = flags_that_are(outcome)
        self.assertGreater(len(cases), 10)
        return [(flags, launch(*flags, "echo", "ran", cwd=self.folder)) for launch, flags in cases]

    def run_examples(self, heading):
        commands = re.search("```sh\n(.*?)```", section(heading), re.DOTALL)[1].splitlines()
        path = {"PATH": f"{KEEL.parent}:{os.environ['PATH']}"}
        return [run("sh", "-c", command, cwd=self.folder, env=path) for command in commands]

    def test_flags_that_work(self):
        for flags, result in self.results("work"):
            with self.subTest(flags):
                self.assertIn("ran\n", result.stdout)
                self.assertNotIn("keel:", result.stderr)

    def test_flags_that_are_passed_over(self):
        for flags, result in self.results("passed over"):
            with self.subTest(flags):
                self.assertRegex(result.stdout, r"\A(ran\n)+\Z")
                self.assert_fails(result, 0, "passing over", flags[0].partition("=")[0])

    def test_flags_that_are_refused_say_what_to_do(self):
        for flags, result in self.results("refused"):
            with self.subTest(flags):
                self.assert_fails(result, 2, flags[0].partition("=")[0], "is not supported: ", "try: ")

    def test_output_to_files(self):
        self.file("solver", "#!/bin/sh\necho $PMI_RANK >&2\n")
        for result in self.run_examples("Output to files"):
            self.assert_prints(result, [])
        for name, lines in (("job.out", ["0", "1"]), ("out.0", ["0"]), ("out.1", ["1"])):
            self.assertEqual(sorted((self.folder / name).read_text().split()), lines)

    @unittest.skipUnless({0, 1} <= os.sched_getaffinity(0), "needs processors 0 and 1")
    def test_maps_of_processors(self):
        self.file("solver", "#!/bin/sh\necho $PMI_RANK $(grep Cpus_allowed_list /proc/$$/status | cut -f2)\n")
        in_order, reversed_order = self.run_examples("Maps of processors")
        self.assert_prints(in_order, ["0 0", "1 1"])
        self.assert_prints(reversed_order, ["0 1", "1 0"])
