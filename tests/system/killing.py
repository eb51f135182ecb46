"""One job in which something is killed, and what may come of it. The programs are in tests/kills/."""

import fcntl
import json
import os
import re
import socket
import struct
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from signal import SIGKILL

from harness import KEEL, TREE, program, quoted, run
from jobs import NEUTRAL

ASSASSIN = TREE / "tests" / "assassin"
UNBORN, INIT, WORK, REVOKE, AGREE, SHRINK, RESUMED, FINALIZE, FINISHED = STAGES = range(9)
ALL_STAGES = -1
SCOREBOARD = struct.Struct(f"8i {len(STAGES)}i 3i")
THE_ASSASSINS = -1
HANG_SECONDS = int(os.environ.get("HANG_SECONDS", 100))

HOSTS_OF_RANKS = ["nid0001", "nid0002", "nid0002", "nid0003"]
SLOTS = "nid0001:1,nid0002:2,nid0003:1"


@dataclass(frozen=True)
class Fuse:
    """A timer inside a rank. See quarry.c."""
    rank: int
    stage: int
    point: int
    nanoseconds: int
    signal: int = SIGKILL


@dataclass(frozen=True)
class Strike:
    """A kill from outside. See assassin.c."""
    victim: object = "nobody"  # or launcher, relay, agent, or a rank's number
    stage: int = ALL_STAGES
    call: int = 0
    nanoseconds: int = 0
    signal: int = SIGKILL
    host: str = ""  # of a relay or an agent, in a job on several


@dataclass(frozen=True)
class Trial:
    work: str
    mode: str  # plain; survive; or fatal, which is --survive with the default error handler
    place: str = "shm"  # or ofi or ucx, on loopback; or hosts; or chain, where each relay starts the next
    size: int = len(HOSTS_OF_RANKS)
    seed: int = 1
    strike: Strike = Strike()
    fuses: tuple = ()

    @property
    def is_spread(self):
        return self.place in ("hosts", "chain")

    def host_of(self, rank):
        return HOSTS_OF_RANKS[rank] if self.is_spread else socket.gethostname()


def assassin_words(strike, scoreboard):
    victim = "command" if strike.victim in ("launcher", "relay") else strike.victim
    return [ASSASSIN, scoreboard, victim, strike.stage, strike.call, strike.nanoseconds, int(strike.signal)]


def write_remote_shell(path, strike, scoreboard):
    """It stands in for ssh, and has the assassin start the relay of one host."""
    path.write_text(f'#!/bin/sh\n[ "$1" = {strike.host} ] || exec ssh "$@"\n'
                    f'exec ssh "$1" exec {quoted(quoted(*assassin_words(strike, scoreboard)))} "$2"\n')
    path.chmod(0o755)


def command_of(trial, folder):
    scoreboard = folder / "scoreboard"
    words = [*assassin_words(Strike() if trial.strike.host else trial.strike, scoreboard), KEEL, "run",
             "--report", folder / "report", "--bind-to", "none", "-n", trial.size]
    if trial.mode != "plain":
        words += ["--survive"]
    if trial.is_spread:
        words += ["-w", SLOTS]
    if trial.strike.host:
        words += ["--launcher-exec", folder / "remote-shell"]
    words += [program("quarry"), scoreboard, trial.work, "fatal" if trial.mode == "fatal" else "return"]
    for fuse in trial.fuses:
        words += [fuse.rank, fuse.stage, fuse.point, fuse.nanoseconds, int(fuse.signal)]
    return [str(word) for word in words]


def environment_of(trial, folder):
    own = {name: str(folder / "home") for name in ("HOME", "TMPDIR", "XDG_RUNTIME_DIR")}
    own |= {"SEED": str(trial.seed), "KEEL_STATE_DIR": str(folder / "state"), "TEST_JOB_MARK": str(folder)}
    if trial.place in ("ofi", "ucx"):
        own["KEEL_TRANSPORTS"] = trial.place
    if trial.place == "chain":
        own["KEEL_JOB_FAN_OUT"] = "1"
    if trial.work == "parked":
        own["KEEL_UNEXPECTED_BYTES"] = "64K"
    return {name: value for name, value in os.environ.items() if name not in NEUTRAL} | own


def end_hung_job(folder):
    """Returns where its processes stood."""
    found = []
    for entry in Path("/proc").glob("[0-9]*"):
        try:
            if f"TEST_JOB_MARK={folder}\0".encode() in (entry / "environ").read_bytes():
                found.append((int(entry.name), (entry / "comm").read_text().strip()))
        except OSError:
            continue
    stacks = [run("gdb", "-batch", "-ex", "bt 12", "-p", pid).stdout
              for pid, name in found if name.startswith(("quarry", "keel"))]
    for pid, _ in found:
        run("kill", "-KILL", pid)
    return f"{found}\n" + "\n".join(line for stack in stacks for line in re.findall(r"(?m)^#.*", stack))


def has_assassin_left(scoreboard):
    """One on another host may outlast the launcher."""
    deadline = time.monotonic() + HANG_SECONDS
    with scoreboard.open() as file:
        while time.monotonic() < deadline:
            try:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                return True
            except BlockingIOError:
                time.sleep(0.02)
    return False


class Outcome:
    """Runs the trial."""

    def __init__(self, trial):
        self.trial = trial
        self.hang = ""
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            (folder / "home").mkdir()
            (folder / "scoreboard").write_bytes(bytes(4096))
            if trial.strike.host:
                write_remote_shell(folder / "remote-shell", trial.strike, folder / "scoreboard")
            self.run(folder)
            self.read(folder)

    def run(self, folder):
        with subprocess.Popen(command_of(self.trial, folder), env=environment_of(self.trial, folder),
                              cwd=folder / "home", stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                              stderr=subprocess.PIPE, text=True) as job:
            try:
                self.output, self.errors = job.communicate(timeout=HANG_SECONDS)
            except subprocess.TimeoutExpired:
                self.hang = end_hung_job(folder)
                self.output, self.errors = job.communicate()
        self.status = job.returncode
        if not has_assassin_left(folder / "scoreboard"):
            self.hang += end_hung_job(folder)

    def read(self, folder):
        *numbers, self.has_struck, self.struck_stage, self.has_stragglers = SCOREBOARD.unpack_from(
            (folder / "scoreboard").read_bytes())
        self.stages, self.calls = numbers[:self.trial.size], numbers[-len(STAGES):]
        report = folder / "report"
        self.report = json.loads(report.read_text() or "null") if report.exists() else None
        self.litter = list((folder / "home").iterdir())

    def __str__(self):
        return (f"{self.trial}\nstatus {self.status}, stages {self.stages}, struck {self.has_struck} "
                f"in stage {self.struck_stage}\n{self.output!r}\n{self.errors}{self.hang}")
