"""`keel explain` gives the expected answer for each log in tests/failures, however it was damaged."""

import csv
import json
import os
import random
import tempfile
import unittest
from pathlib import Path

import damage
from harness import KEEL, SOURCE, run

SAMPLES = SOURCE / "tests" / "failures"
SEED = int(os.environ.get("SEED", 1))
ANSWERS = list(csv.DictReader((SAMPLES / "expected.tsv").read_text().splitlines(), delimiter="\t"))
DAMAGES = [damage.gzipped, damage.crlf, damage.coloured, damage.stray_bytes, damage.utf16,
           damage.time_prefixes, damage.cut_into_other_lines, damage.spaces_changed,
           damage.breaks_turned_into_spaces, damage.breaks_lost]


def sample(answer):
    return (SAMPLES / "logs" / answer["file"]).read_bytes()


class Samples(unittest.TestCase):
    def check(self, name, logs, answers=ANSWERS):
        with tempfile.TemporaryDirectory() as folder:
            paths = [Path(folder, answer["file"]) for answer in answers]
            for path, log in zip(paths, logs, strict=True):
                path.write_bytes(log)
            output = run(KEEL, "explain", "--json", *paths, check=True).stdout
        for answer, line in zip(answers, output.splitlines(), strict=True):
            report = json.loads(line)
            with self.subTest(name, file=answer["file"], seed=SEED):
                found = {field: "-" if report[field] is None else str(report[field])
                         for field in ("cause", "node", "rank") if answer[field] is not None}
                self.assertEqual(found, {field: answer[field] for field in found})
                if answer["cure_contains"] != "-":
                    self.assertIn(answer["cure_contains"], report["cure"])
                self.assertTrue(all(text.isprintable() for text in report["evidence"]))

    def test_as_they_are(self):
        self.check("whole", map(sample, ANSWERS))

    def test_after_each_kind_of_damage(self):
        for harm in DAMAGES:
            chance = random.Random(SEED)
            self.check(harm.__name__, [harm(sample(answer), chance) for answer in ANSWERS])

    def test_the_cause_outlasts_wrapping_which_may_part_a_message_from_its_prefix(self):
        answers = [{**answer, "node": None, "rank": None} for answer in ANSWERS]
        for harm in damage.wrapped_between_words, damage.wrapped_by_a_terminal:
            chance = random.Random(SEED)
            self.check(harm.__name__, [harm(sample(answer), chance) for answer in answers], answers)

    def test_with_a_label_of_the_rank_on_each_line(self):
        chance = random.Random(SEED)
        answers = [answer for answer in ANSWERS if answer["rank"] != "-" or answer["cause"] == "none"]
        # A label may join the rank to a line that tells its node.
        answers = [{**answer, "node": None} if answer["node"] == "-" else answer for answer in answers]
        logs = [damage.rank_prefixes(sample(answer), chance, answer["rank"].replace("-", "0"))
                for answer in answers]
        self.check("rank_prefixes", logs, answers)
