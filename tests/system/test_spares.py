"""Bad nodes at launch. The tests of cluster/with_spares.py run on a cluster whose nid0003 has a bad clock."""

import sys
import unittest
from pathlib import Path

from harness import SOURCE, run
from jobs import needs_plain_build


class Spares(unittest.TestCase):
    @needs_plain_build
    def test_with_a_bad_clock_on_one_host(self):
        done = run(SOURCE / "tools" / "cluster", "--slurm", "--bad-clock", "nid0003", "--", sys.executable,
                   "-B", "-m", "unittest", "-v", "cluster.with_spares", timeout=280,
                   cwd=Path(__file__).parent)
        print(done.stderr, file=sys.stderr)
        self.assertEqual(done.returncode, 0)
