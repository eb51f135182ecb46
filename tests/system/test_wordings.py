"""`keel explain` gives the expected answer for each short log in tests/wordings; see tests/README.md."""

import json
import re
import shlex
import tempfile
import unittest
from pathlib import Path

from harness import KEEL, SOURCE, run

TABLES = sorted((SOURCE / "tests" / "wordings").glob("*.txt"))


def cases_of(table):
    """Yields (heading, log)."""
    _comment, *parts = re.split(r"^>>> (.*)\n", table.read_text(), flags=re.MULTILINE)
    yield from zip(parts[::2], parts[1::2])


def explain(logs):
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, f"{number}.log") for number in range(len(logs))]
        for path, log in zip(paths, logs):
            path.write_text(log)
        output = run(KEEL, "explain", "--json", *paths, check=True).stdout
    return [json.loads(line) for line in output.splitlines()]


class Wordings(unittest.TestCase):
    def check(self, heading, report):
        cause, *words = shlex.split(heading)
        self.assertEqual(report["cause"], cause)
        for field, expected in (word.split("=", 1) for word in words):
            if field == "cure":
                self.assertIn(expected, report["cure"])
            else:
                self.assertEqual(str(report[field]), "None" if expected == "-" else expected, field)

    def test_each_wording_gets_its_answer(self):
        cases = [case for table in TABLES for case in cases_of(table)]
        self.assertTrue(cases)
        reports = explain([log for _heading, log in cases])
        for (heading, log), report in zip(cases, reports, strict=True):
            with self.subTest(heading, log=log.strip()[:100]):
                self.check(heading, report)
