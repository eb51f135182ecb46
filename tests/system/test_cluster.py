"""Launching on many hosts. Each test builds one cluster, and runs a module of cluster/ on its login host."""

import sys
import unittest
from pathlib import Path

from harness import on_cluster, quoted


class Cluster(unittest.TestCase):
    def check(self, module, slurm=False):
        command = quoted(sys.executable, "-B", "-m", "unittest", "-v", f"cluster.{module}")
        done = on_cluster(command, slurm=slurm, timeout=280, cwd=Path(__file__).parent)
        print(done.stderr, file=sys.stderr)
        self.assertEqual(done.returncode, 0)

    def test_over_ssh(self):
        self.check("over_ssh")

    def test_under_a_scheduler(self):
        self.check("under_scheduler", slurm=True)

    def test_surviving(self):
        self.check("surviving")
