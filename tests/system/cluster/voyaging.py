"""Takes one job through the bad network that a Voyage describes, on the login host of a fresh cluster.

As a program, it reads the Voyage as JSON from its argument, and prints what happened as JSON.
"""

import json
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from cluster.common import HOSTS, LAUNCH_PROCESSES, live_processes
from harness import KEEL, program
from networks import on_network

PHASES = ["launch", "init", "traffic", "collectives", "shutdown"]
HOST_COUNT = 3
LIMIT_SECONDS = 240
KEEL_RUN = [KEEL, "run", "-w", ",".join(HOSTS[:HOST_COUNT]), "--ppn", 1]
LAUNCHERS = {"ssh": KEEL_RUN,
             "ssh in a chain": ["KEEL_JOB_FAN_OUT=1", *KEEL_RUN],
             "salloc": ["salloc", "-Q", "-N", HOST_COUNT, *KEEL_RUN],
             "srun alone": ["srun", "-Q", "-N", HOST_COUNT, "--mpi=pmi2"]}

# Partitions count as one unless a heartbeat, which comes once a second, gets through between them. Where
# over 1 % of the frames are lost, it needs more tries.
REST_SECONDS, LOSSY_REST_SECONDS = 2, 4


@dataclass
class Voyage:
    seed: int
    network: str
    launcher: str
    loss: float  # percent
    delay: float  # milliseconds, and up to as many again at random
    partitions: dict  # by phase: the host, the seconds from the phase's start to the cut, and its seconds


class Job:
    def __init__(self, voyage, folder):
        self.voyage = voyage
        self.folder = folder
        self.process = None
        self.deadline = time.monotonic() + LIMIT_SECONDS
        self.healed_at = 0
        self.partitions = {}  # the seconds that each has lasted, if it came before the end of its phase

    def begin(self, phase):
        if phase != "launch":
            (self.folder / phase).touch()
            return
        words = [*on_network(self.voyage.network), "env", "KEEL_COUNTERS=no", f"SEED={self.voyage.seed}",
                 *LAUNCHERS[self.voyage.launcher], program("voyage"), self.folder]
        with open(self.folder / "output", "w") as output:
            self.process = subprocess.Popen(map(str, words), stdin=subprocess.DEVNULL, stdout=output,
                                            stderr=subprocess.STDOUT)

    def is_past(self, phase):
        if self.process and self.process.poll() is not None:
            return True
        following = PHASES[PHASES.index(phase) + 1:]
        return following and len(list(self.folder.glob(f"{following[0]}.*"))) == HOST_COUNT

    def begin_and_cut(self, phase, host, lead, seconds):
        rest = LOSSY_REST_SECONDS if self.voyage.loss > 1 else REST_SECONDS
        time.sleep(max(0, self.healed_at + rest - time.monotonic()))
        if lead > 0:
            self.begin(phase)
            time.sleep(lead)
            if self.is_past(phase):
                return
        cut = Path("/run/cluster", host, "cut")  # on a busy machine, cluster-heal can take seconds to start
        cut_at = time.monotonic()
        cut.touch()
        is_in_time = not self.is_past(phase)
        if lead == 0:
            self.begin(phase)
        time.sleep(max(0, cut_at + seconds - time.monotonic()))
        cut.unlink()
        self.healed_at = time.monotonic()
        if is_in_time:
            self.partitions[phase] = self.healed_at - cut_at

    def wait_until(self, condition):
        while not condition() and time.monotonic() < self.deadline:
            time.sleep(0.05)
        return condition()

    def go_through(self, phase):
        """False if the job hangs in it."""
        if phase in self.voyage.partitions:
            self.begin_and_cut(phase, *self.voyage.partitions[phase])
        else:
            self.begin(phase)
        return self.wait_until(lambda: self.is_past(phase))


def leftovers():
    return sorted(set(live_processes().values()) & {"voyage", *LAUNCH_PROCESSES})


def travel(voyage, folder):
    flags = [f"--loss={voyage.loss}", f"--delay={voyage.delay}", f"--jitter={voyage.delay}"]
    with subprocess.Popen(["cluster-degrade", *flags, f"--seed={voyage.seed}"], text=True,
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE, start_new_session=True) as switch:
        assert switch.stdout.readline() == "ready\n"
        job = Job(voyage, folder)
        hung_in = next((phase for phase in PHASES if not job.go_through(phase)), None)
        job.wait_until(lambda: not leftovers())
        frames, lost, lateness = map(json.loads, switch.communicate()[0].split())
    # Under heavy loss srun may complain of its own messages, and go on.
    lines = (folder / "output").read_text().splitlines()
    output = [line for line in lines if not line.startswith("srun: error: slurm_receive_msg")]
    return {"hung in": hung_in, "status": job.process.poll(), "left": leftovers(),
            "output": sorted(output),
            "partitions": job.partitions, "frames": frames, "lost": lost, "lateness": lateness}


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as notes:
        print(json.dumps(travel(Voyage(**json.loads(sys.argv[1])), Path(notes))))
