"""Hosts that die or are cut off. A host cannot be revived and the tests mostly wait, so each test of
these modules of cluster/ gets a cluster of its own, and they run side by side."""

import sys
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from cluster import blaming, losing_frames, losing_hosts
from harness import on_cluster, quoted

SIDE_BY_SIDE = 8


def run_alone(test):
    command = quoted(sys.executable, "-B", "-m", "unittest", test.id())
    return on_cluster(command, slurm=bool(test.allocation), cwd=Path(__file__).parent)


class LostHosts(unittest.TestCase):
    def test_how_jobs_end_or_go_on(self):
        self.check_each(losing_hosts)

    def test_what_is_remembered(self):
        self.check_each(blaming)

    def test_lost_frames_lose_no_host(self):
        self.check_each(losing_frames)

    def check_each(self, module):
        suites = unittest.defaultTestLoader.loadTestsFromModule(module)
        tests = [test for suite in suites for test in suite]
        with ThreadPoolExecutor(SIDE_BY_SIDE) as pool:
            for test, done in zip(tests, pool.map(run_alone, tests)):
                with self.subTest(test.id()):
                    self.assertEqual(done.returncode, 0, done.stderr)
