"""Ranks, agents, relays and launchers stay the same size, however long a job goes on.

Long: 50 minutes
"""

import os
import re
import time
import unittest
import uuid
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from harness import IS_LONG, extent, on_cluster, program, quoted
from jobs import JobTest, keel_run, needs_plain_build

ENDURANCE = program("endurance")
SECONDS = extent(0, 30 * 60)
RANKS = 3 if IS_LONG else 2
ROUNDS = 20 if IS_LONG else 2  # between two measurements
LEAST_MEASUREMENTS = 4
KIB = 1024

# What the second half may have beyond the first. In a few rounds, rings and pools have not been filled yet.
SLACK = {"descriptors": 0, "threads": 1, "mappings": 16, "heap": 1024 * KIB, "resident": 8192 * KIB}
if not IS_LONG:
    SLACK.update(descriptors=2, heap=8192 * KIB, resident=32768 * KIB)  # and the minder may start late
LAUNCHERS_SLACK = {"descriptors": 0, "threads": 0, "mappings": 0, "resident": 512 * KIB}
SLACKS = {"rank": SLACK, "launcher": LAUNCHERS_SLACK, "agent": LAUNCHERS_SLACK}


def measure(pid):
    status = Path(f"/proc/{pid}/status").read_text()
    kibibytes = sum(int(found) for found in re.findall(r"Rss(?:Anon|Shmem):\s+(\d+)", status))
    return {"descriptors": len(os.listdir(f"/proc/{pid}/fd")),
            "threads": len(os.listdir(f"/proc/{pid}/task")),
            "mappings": Path(f"/proc/{pid}/maps").read_text().count("\n"), "resident": kibibytes * KIB}


def family_of(pid):
    children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    return [pid, *(member for child in children for member in family_of(child))]


class Endurance(JobTest):
    def play(self, job):
        """Returns a series of measurements for each kind of process and quantity: of ranks, the largest."""
        series = {}
        end = time.monotonic() + SECONDS
        count = 0
        while count < LEAST_MEASUREMENTS or time.monotonic() < end:
            job.stdin.write(b"%d\n" % ROUNDS)
            heaps = re.findall(rb"heap (\d+)", self.read_until(job, b"rested", RANKS))
            launcher, agent, *ranks = map(measure, family_of(job.pid)[:2 + RANKS])
            rank = {name: max(each[name] for each in ranks) for name in ranks[0]}
            rank["heap"] = max(map(int, heaps))
            for kind, figures in ("launcher", launcher), ("agent", agent), ("rank", rank):
                for name, value in figures.items():
                    series.setdefault((kind, name), []).append(value)
            count += 1
        self.assertEqual((job.communicate(timeout=60)[1], job.returncode), (b"", 0))
        return series

    def assert_flat(self, transport, series):
        for (kind, name), values in series.items():
            half = len(values) // 2
            early, late = max(values[:half]), max(values[half:])
            if (kind, name) == ("agent", "descriptors"):  # it reads /proc at times; a leak shows in each look
                late = min(values[-2:])
            if IS_LONG:
                print(f"{transport}, {len(values) * ROUNDS} rounds: {kind}'s {name} {early}, then {late}")
            with self.subTest(transport=transport, kind=kind, name=name):
                self.assertLessEqual(late, early + SLACKS[kind][name])

    @needs_plain_build
    def test_mixed_traffic_on_all_transports_at_once(self):
        jobs = {transport: self.start("-n", RANKS, ENDURANCE, "medley", self.folder / uuid.uuid4().hex,
                                      prefix=["env", f"KEEL_TRANSPORTS={transport}"])
                for transport in ("shm", "ofi", "ucx")}
        with ThreadPoolExecutor(len(jobs)) as pool:
            results = list(pool.map(self.play, jobs.values()))
        for transport, series in zip(jobs, results):
            self.assert_flat(transport, series)
        self.assertEqual((list(self.folder.iterdir()), self.processes()), ([], {}))

    @unittest.skipUnless(IS_LONG, "it makes 8 million requests")
    def test_a_persistent_collective_outlasts_a_lap_of_tags(self):
        self.assert_prints(keel_run("-n", 2, ENDURANCE, "laps", timeout=600), ["lapped"] * 2)

    def spawning_on_a_chain(self, command, script):
        """The script talks to a job whose spawning rank is behind another host's relay."""
        return on_cluster(f"""
            cd {quoted(self.folder)}
            mkfifo orders
            KEEL_JOB_FAN_OUT=1 KEEL_SILENCE_SECONDS=20 keel run --survive -w nid0001:1,nid0002:2 -n 2 \\
                {quoted(ENDURANCE, "spawns", command)} < orders > out & job=$!
            exec 3> orders
            await() {{ until (($(grep -c $1 out) >= $2)); do kill -0 $job; sleep 0.02; done; }}
            {script}""", hosts=2)

    @needs_plain_build
    def test_relays_forget_the_spawns_that_have_been_answered(self):
        done = self.spawning_on_a_chain("/no/such/program", """
            weigh() {
                for pid in $(pgrep -x keel-relay); do awk '/RssAnon/ { print $2 }' /proc/$pid/status; done
            }
            echo 3 >&3; await rested 2; weigh
            echo 20 >&3; await rested 4; weigh
            exec 3>&-; wait $job""")
        self.assertEqual(done.returncode, 0, done.stderr)
        first, second, first_later, second_later = map(int, done.stdout.split())
        self.assertLess(max(first_later - first, second_later - second), 1000, "KiB, after requests of 2000")

    def test_a_reply_that_is_lost_with_a_relay_is_sent_again(self):
        child = self.file("child", f"""#!/bin/sh
            cd {quoted(self.folder)}; touch started
            until [ -e go ]; do sleep 0.02; done; exit 1""")
        done = self.spawning_on_a_chain(child, """
            echo 1 >&3
            until [ -e started ]; do kill -0 $job; sleep 0.02; done
            for pid in $(pgrep -x keel-relay); do
                if grep -q nid0001 /proc/$pid/root/etc/hostname; then middle=$pid; fi
            done
            kill -STOP $middle; touch go
            while pgrep -P $job -x keel > /dev/null; do sleep 0.02; done
            kill -KILL $middle
            until grep refused out; do kill -0 $job; sleep 0.02; done""")
        self.assertEqual((done.returncode, done.stdout), (0, "refused\n"), done.stderr)
