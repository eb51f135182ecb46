"""spin finds no fault in the models of tests/models, and finds each bug that is seeded in them.

Long: 15 minutes
"""

import re
import tempfile
import unittest

from harness import IS_LONG, SOURCE, run

MODELS = SOURCE / "tests" / "models"


class ModelTest:
    model = None
    broken_promises = {}  # by seeded bug: the assertion that catches it
    larger_bounds = []

    def verify(self, definitions):
        """What the verifier prints, having stopped at the first fault or visited every state."""
        flags = [f"-D{definition}" for definition in definitions]
        steps = [["spin", *flags, "-a", MODELS / self.model],
                 ["cc", "-w", "-DSAFETY", "-DNOFAIR", "-o", "pan", "pan.c"],
                 ["./pan", "-n", "-w22" if IS_LONG else "-w19"]]
        with tempfile.TemporaryDirectory() as folder:
            for step in steps:
                result = run(*step, cwd=folder, timeout=900)
                self.assertEqual(result.returncode, 0, result.stdout + result.stderr)
        return result.stdout

    def test_the_model_keeps_its_promises(self):
        for bounds in self.larger_bounds if IS_LONG else [""]:
            with self.subTest(bounds):
                report = self.verify(bounds.split())
                self.assertIn("errors: 0", report)
                self.assertNotRegex(report, "Search not completed|max search depth too small")
                states = re.search(r"(\S+) states, stored", report)[1]
                print(f"{self.model} {bounds}: {float(states):,.0f} states")

    def test_each_seeded_bug_is_caught(self):
        seeded = re.findall(r"^ \* +-D(\w+)", (MODELS / self.model).read_text(), re.MULTILINE)
        self.assertCountEqual(seeded, self.broken_promises)
        for bug, promise in self.broken_promises.items():
            with self.subTest(bug):
                self.assertIn(f"assertion violated {promise} ", self.verify([bug]))


class Ring(ModelTest, unittest.TestCase):
    model = "ring.pml"
    broken_promises = {"NO_GUARD": "is_published", "RELAXED_HEADER": "is_race_free",
                       "RELAXED_CONSUMED": "is_race_free", "LARGE_BATCHES": "has_found_room"}
    larger_bounds = ["RECORDS=17"]


class Chunks(ModelTest, unittest.TestCase):
    model = "chunks.pml"
    broken_promises = {"RELAXED_RETURN": "is_race_free", "HASTY_FORGET": "is_in_one_place"}
    larger_bounds = ["PACKETS=4"]


class Bell(ModelTest, unittest.TestCase):
    model = "bell.pml"
    broken_promises = {"NO_LIMIT": "has_woken", "NO_LAST_LOOK": "is_miss_due_to_buffer",
                       "BELL_IS_A_FLAG": "is_miss_due_to_buffer"}
    larger_bounds = ["PACKETS=2"]


class Credit(ModelTest, unittest.TestCase):
    model = "credit.pml"
    broken_promises = {"BLIND_FETCH": "is_within_budget", "REFUND_KEPT": "is_conserved",
                       "TAKEN_TWICE": "has_its_share", "RECALLED_ONCE": "is_served"}
    larger_bounds = ["MESSAGES=6", "SENDERS=3", "MESSAGES=5 GROWTHS=1"]
