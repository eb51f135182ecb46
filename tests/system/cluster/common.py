"""What the tests that run on a cluster's login host share. That host sees every host's processes."""

import os
from pathlib import Path

from jobs import JobTest, keel_run, state_of

HOSTS = ["nid0001", "nid0002", "nid0003", "nid0004"]
CHAIN = {"KEEL_JOB_FAN_OUT": "1"}  # each host's relay starts the next
LAUNCH_PROCESSES = {"keel", "keel-relay", "keel-agent", "ssh", "srun"}

# A rank that leaves a process of its own session behind it, and then waits.
LITTERER = ["sh", "-c", "setsid sleep 600 & echo ready; wait"]


def live_processes():
    """The name of each, by pid."""
    found = {}
    for entry in Path("/proc").glob("[0-9]*"):
        try:
            if state_of(entry.name) != "Z":
                found[int(entry.name)] = (entry / "comm").read_text().strip()
        except OSError:
            continue
    return found


def pid_on(host, name):
    return next(pid for pid, found in live_processes().items()
                if found == name and Path(f"/proc/{pid}/root/etc/hostname").read_text().strip() == host)


class ClusterTest(JobTest):
    def tearDown(self):
        self.eventually(lambda: not self.processes())

    def processes(self):
        launching = {pid: name for pid, name in live_processes().items() if name in LAUNCH_PROCESSES}
        return {**super().processes(), **launching}

    def launch(self, *words, env=None, **options):
        return keel_run(*words, env={**self.mark, **(env or {})}, **options)

    def script(self, name, text):
        return self.file(name, f"#!/bin/sh\n{text}\n")

    def path_with_folder(self):
        return f"{self.folder}:{os.environ['PATH']}"
