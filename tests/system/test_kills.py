"""Death at any point: ranks, agents, relays and launchers are killed at swept and at random moments.

cluster/kills.py is the campaign. plotting.py chooses the moments, killing.py runs each job, and judging.py
says what may come of it.
KILLS=recovery in the environment runs only the tests with that word in their name.

Long: 40 minutes
"""

import os
import sys
import unittest
from pathlib import Path

from harness import on_cluster, quoted
from jobs import NO_LEAK_CHECK


class Kills(unittest.TestCase):
    def test_every_job_recovers_or_ends_with_the_right_report(self):
        choice = [word for part in os.environ.get("KILLS", "test").split(",") for word in ("-k", part)]
        command = quoted(sys.executable, "-B", "-m", "unittest", *choice, "cluster.kills")
        done = on_cluster(command, hosts=3, cwd=Path(__file__).parent, timeout=None, env=NO_LEAK_CHECK)
        print(done.stdout)
        self.assertEqual(done.returncode, 0, done.stderr)
