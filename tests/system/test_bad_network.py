"""Loss, delay and short partitions between hosts slow a job, and do not kill it.

Jobs mostly wait, so several run side by side, each on a cluster of its own.

Long: 60 minutes
"""

import json
import random
import subprocess
import sys
import unittest
from collections import Counter
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import asdict
from pathlib import Path

from cluster.common import HOSTS
from cluster.voyaging import HOST_COUNT, LAUNCHERS, LIMIT_SECONDS, PHASES, Voyage
from harness import IS_LONG, SEED, extent, on_cluster, program, quoted
from jobs import JobTest
from networks import on_network

NETWORKS = ["ofi", "ucx"]
SIDE_BY_SIDE = 10
PROMISED_SECONDS = 5
VOID = "jobs lost where a busy machine stretched a silence past the promise"
GOOD_END = {"hung in": None, "status": 0, "left": [],
            "output": [f"rank {rank} has arrived" for rank in range(HOST_COUNT)]}


def quick_voyages():
    """Each phase begins within a partition, once on each network."""
    chance = random.Random(SEED)
    for network in NETWORKS:
        for launcher, phases in ("ssh", PHASES[0:3:2]), ("ssh in a chain", PHASES[1:2] + PHASES[3:]):
            partitions = {phase: (chance.choice(HOSTS[:HOST_COUNT]), 0, 1.2) for phase in phases}
            yield Voyage(chance.randrange(1 << 30), network, launcher, 1, 2, partitions)


def random_voyage(seed):
    """The more is lost, the shorter the partitions: some heartbeat must get through after each."""
    chance = random.Random(seed)
    loss, delay, longest = chance.choice([(0, 1, 4.8), (0, 20, 4.8), (2, 5, 3), (5, 2, 2), (10, 1, 0),
                                          (1, 100, 0)])
    partitions = {}
    for phase in PHASES if longest else []:
        round_trips = chance.choice([0, chance.uniform(1, 10), chance.uniform(1, 40)])
        seconds = chance.choice([longest, chance.uniform(0.2, longest)])
        partitions[phase] = chance.choice(HOSTS[:HOST_COUNT]), round_trips * 3 * delay / 1000, seconds
    launcher = chance.choice(list(LAUNCHERS))
    return Voyage(seed, NETWORKS[seed % len(NETWORKS)], launcher, loss, delay, partitions)


def swept_voyages():
    """A launch is many short exchanges, and random cuts miss most of them."""
    count = extent(1, 60)
    for launcher, seconds in ("ssh", 1.5), ("ssh in a chain", 3), ("salloc", 1.2):
        for step in range(count):
            partitions = {"launch": (HOSTS[step % HOST_COUNT], seconds * step / count, 4.8)}
            yield Voyage(SEED * 1000 + step, NETWORKS[step % len(NETWORKS)], launcher, 0, 20, partitions)


def travel(voyage):
    command = quoted(sys.executable, "-B", "-m", "cluster.voyaging", json.dumps(asdict(voyage)))
    return on_cluster(command, hosts=HOST_COUNT, slurm=not voyage.launcher.startswith("ssh"),
                      timeout=LIMIT_SECONDS + 50, cwd=Path(__file__).parent)


class BadNetwork(unittest.TestCase):
    maxDiff = None

    def check(self, voyage, done, counts):
        self.assertEqual(done.returncode, 0, done.stderr)
        log = json.loads(done.stdout)
        if IS_LONG:
            print(voyage, log, file=sys.stderr)
        counts.update(["jobs", f"over {voyage.network}", f"by {voyage.launcher}"])
        counts.update({"frames": log["frames"], "frames lost": log["lost"]})
        counts.update(f"partitions in {phase}" for phase in log["partitions"])
        counts["partitions over 4.5 s"] += sum(seconds > 4.5 for seconds in log["partitions"].values())
        longest_silence = max(log["partitions"].values(), default=0) + log["lateness"]
        if log["status"] and longest_silence >= PROMISED_SECONDS:
            counts[VOID] += 1
            return
        self.assertEqual({key: log[key] for key in GOOD_END}, GOOD_END, log)

    def test_jobs_end_well_with_the_right_data(self):
        voyages = list(quick_voyages())
        if IS_LONG:
            voyages += [random_voyage(SEED * 100_000 + number) for number in range(extent(1, 400))]
            voyages += swept_voyages()
        counts = Counter()
        with ThreadPoolExecutor(SIDE_BY_SIDE) as pool:
            started = {pool.submit(travel, voyage): voyage for voyage in voyages}
            for ended in as_completed(started):
                with self.subTest(started[ended]):
                    self.check(started[ended], ended.result(), counts)
        print(dict(sorted(counts.items())), file=sys.stderr)
        if counts[VOID] and not IS_LONG:
            self.skipTest(VOID)
        for what in "frames lost", *(f"partitions in {phase}" for phase in PHASES):
            self.assertGreater(counts[what], 0, what)


class Unreachable(JobTest):
    @unittest.skipUnless(IS_LONG, "it waits for 48 s")
    def test_a_live_peer_that_a_card_cannot_reach_is_named(self):
        job = self.start("-n", 2, program("bereaved"), "deaf", 1, 0, stderr=subprocess.STDOUT,
                         prefix=["env", "KEEL_SILENCE_SECONDS=4", *on_network("verbs")])
        said = self.read_until(job, b"check the link", patience=120)
        self.assertRegex(said, rb"rank 0 on \S+ has tried for 48 s to make first contact with rank 1 on ")
