"""What the system tests share: where the build tree is, and running a command here or on a cluster."""

import os
import shlex
import subprocess
import tempfile
import uuid
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]
TREE = Path(os.environ.get("TREE", SOURCE / "build")).resolve()
KEEL = TREE / "bin" / "keel"
MPIEXEC = TREE / "bin" / "mpiexec"

IS_LONG = bool(os.environ.get("LONG"))
SEED = int(os.environ.get("SEED", 1))

# No test sees or changes the user's history of nodes.
HISTORIES = tempfile.TemporaryDirectory(prefix="keel-histories-")
os.environ["KEEL_STATE_DIR"] = HISTORIES.name


def extent(quick, long):
    """How much a test does. SHARE=0.1 in the environment makes a long form do a tenth."""
    return max(quick, round(long * float(os.environ.get("SHARE", 1)))) if IS_LONG else quick


def new_history():
    """An environment in which no node has been blamed yet."""
    return {"KEEL_STATE_DIR": f"{HISTORIES.name}/{uuid.uuid4()}"}


def program(name, abi="mpich"):
    """A program built from tests/programs/NAME.c."""
    return TREE / "tests" / abi / name


def run(*command, env=None, timeout=60, **options):
    """Runs to the end and captures the output. `env` adds to the environment; None removes a name.

    Each command has a history of nodes of its own, unless `env` names one.
    """
    wanted = {**os.environ, **new_history(), **(env or {})}
    merged = {name: value for name, value in wanted.items() if value is not None}
    if "input" not in options:
        options.setdefault("stdin", subprocess.DEVNULL)
    options.setdefault("text", True)
    return subprocess.run([str(word) for word in command], env=merged, timeout=timeout, capture_output=True,
                          **options)


def quoted(*words):
    """The words as part of a shell script."""
    return shlex.join(str(word) for word in words)


def on_cluster(script, hosts=4, slurm=False, timeout=120, bad_clock=None, **options):
    """Like run(), for a bash script on the login host of a new cluster of nid0001, nid0002, and so on.

    The script stops at the first command that fails, and finds `keel` and `mpiexec` on its PATH.
    """
    shape = ["-N", hosts, "--slurm"] if slurm else ["-N", hosts]
    if bad_clock:
        shape += ["--bad-clock", bad_clock]
    script = f'PATH={quoted(KEEL.parent)}:"$PATH"\n{script}'
    return run(SOURCE / "tools" / "cluster", *shape, "--", "bash", "-ec", script, timeout=timeout, **options)
