"""The strict fabric lets a correct program through, makes its life hard, and can fail each of its checks."""

import re
import signal
import unittest
from concurrent.futures import ThreadPoolExecutor

from harness import SOURCE, TREE, run

FABRIC = TREE / "tests" / "fabric"
OFFENDER = FABRIC / "offender"
CITIZEN = FABRIC / "citizen"
OWN_TROUBLES = {"setting", "memory", "wire"}


def run_strictly(profile, *command, refuse=None):
    # Without IPATH_NO_BACKTRACE, a library that Debian's libfabric loads would catch the abort.
    return run(*command, env={"LD_LIBRARY_PATH": str(FABRIC / "ofi"), "IPATH_NO_BACKTRACE": "1",
                              "STRICT_PROFILE": profile, "STRICT_REFUSE": refuse})


class Rules(unittest.TestCase):
    offences = [line.split() for line in run(OFFENDER, check=True).stdout.splitlines()]

    def test_each_offence_aborts_with_the_name_of_its_rule(self):
        with ThreadPoolExecutor(4) as pool:
            runs = [pool.submit(run_strictly, profile, OFFENDER, number)
                    for number, (_, profile) in enumerate(self.offences)]
        for number, (rule, _) in enumerate(self.offences):
            with self.subTest(number=number, rule=rule):
                done = runs[number].result()
                self.assertIn(f"strict fabric: {rule}: ", done.stderr)
                self.assertEqual(done.returncode, -signal.SIGABRT)

    def test_every_rule_has_an_offence(self):
        source = "".join(path.read_text() for path in (SOURCE / "tests" / "fabric" / "ofi").glob("*.c"))
        rules = set(re.findall(r'(?:broken|check_size)\("([a-z-]+)"', source))
        self.assertEqual(rules - OWN_TROUBLES, {rule for rule, _ in self.offences})


class Behaviour(unittest.TestCase):
    def meet(self, profile, refuse=None):
        done = run_strictly(profile, CITIZEN, refuse=refuse)
        self.assertEqual((done.returncode, done.stderr), (0, ""))
        return {name: int(value) for name, value in map(str.split, done.stdout.splitlines())}

    def test_a_correct_program_meets_retries_disorder_and_odd_addresses(self):
        for profile in "cxi", "verbs", "efa":
            with self.subTest(profile=profile):
                met = self.meet(profile)
                for name in "retries", "overtaking", "unaligned", "released", "late_writes":
                    self.assertGreater(met[name], 0, name)
                self.assertEqual(met["wait_fd"], profile != "efa")
                self.assertEqual(met["refused"], 0)

    def test_of_150_registrations_the_chosen_ones_are_refused(self):
        self.assertEqual(self.meet("cxi", "first")["refused"], 150)
        self.assertEqual(self.meet("verbs", "100")["refused"], 50)
        self.assertIn(self.meet("efa", "random")["refused"], range(6, 36))
