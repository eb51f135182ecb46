"""Launch after launch, none fails and none leaves anything behind.

Long: 90 minutes
"""

import ctypes
import os
import random
import time
from collections import Counter

from harness import IS_LONG, SEED, extent
from jobs import CONDUCT, JobTest, hellos, keel_run

PR_SET_CHILD_SUBREAPER = 36
LAUNCHES = extent(36, 10_000)
NETWORKS = {0: "ofi", 1: "ucx"}  # two launches in a hundred, since loading their libraries takes far longer


class Launches(JobTest):
    def adopt_orphans(self, is_wanted):
        self.assertEqual(ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, int(is_wanted), 0, 0, 0), 0)

    def assert_nothing_is_left(self):
        with self.assertRaises(ChildProcessError, msg="a process has outlived its launcher"):
            os.waitpid(-1, os.WNOHANG)
        self.assertEqual([path for path in self.folder.rglob("*") if not path.is_dir()], [])

    def test_every_launch_succeeds_and_leaves_nothing(self):
        self.adopt_orphans(True)
        self.addCleanup(self.adopt_orphans, False)
        places = dict.fromkeys(["HOME", "TMPDIR", "XDG_RUNTIME_DIR", "KEEL_STATE_DIR"], str(self.folder))
        chance = random.Random(SEED)
        counts = Counter()
        started = time.monotonic()
        for launch in range(LAUNCHES):
            transport = NETWORKS.get(launch % 100, "shm")
            ranks = chance.randint(1, 4) if transport == "shm" else 2
            options = chance.choice([[], [], ["--survive"]])
            done = keel_run("-n", ranks, *options, CONDUCT, "hello", cwd=self.folder,
                            env={**places, "KEEL_TRANSPORTS": transport})
            self.assert_prints(done, hellos(ranks))
            self.assert_nothing_is_left()
            counts[transport] += 1
            if IS_LONG and (launch + 1) % 100 == 0:
                seconds = time.monotonic() - started
                print(f"{launch + 1} launches in {seconds:.0f} s: {dict(counts)}", flush=True)
