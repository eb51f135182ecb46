"""What the launcher's tests share: starting jobs in a known environment, and finding what they leave."""

import json
import os
import re
import select
import shutil
import subprocess
import tempfile
import time
import unittest
import uuid
from pathlib import Path

from harness import KEEL, MPIEXEC, new_history, program, run

CONDUCT = program("conduct")

# Variables that change what the launcher does, and that the machine running the tests may have set.
NEUTRAL = dict.fromkeys(["OMP_NUM_THREADS", "SLURM_JOB_ID", "SLURM_CPUS_PER_TASK", "PBS_JOBID", "LSB_JOBID",
                         "FLUX_JOB_ID", "MPIEXEC_TIMEOUT", "PYTHONUNBUFFERED", "SLURMD_NODENAME",
                         "SLURM_JOB_NODELIST", "PBS_NODEFILE"])


def keel_run(*words, env=None, **options):
    return run(KEEL, "run", *words, env={**NEUTRAL, **(env or {})}, **options)


def mpiexec(*words, env=None, **options):
    return run(MPIEXEC, *words, env={**NEUTRAL, **(env or {})}, **options)


def hellos(size):
    """What `conduct hello` prints."""
    return sorted(f"{rank} {size} {size * (size - 1) // 2} 0" for rank in range(size))


def needs(*tools):
    return unittest.skipUnless(all(map(shutil.which, tools)), f"needs {' and '.join(tools)}")


def needs_peer(name):
    """Another MPI library, which bench/peer has installed or can."""
    is_installed = Path(os.environ.get("PEERS", "/opt/peers"), name, "bin", "mpiexec").exists()
    return unittest.skipUnless(is_installed or shutil.which("micromamba"), f"needs {name}, or micromamba")


IS_SANITIZED = bool(re.search(rb"__[at]san_init", KEEL.read_bytes()))
needs_plain_build = unittest.skipIf(IS_SANITIZED, "a sanitizer needs every program to be built for it")

# LeakSanitizer works neither in a process that is traced, nor in a forked child of one with threads.
NO_LEAK_CHECK = {"LSAN_OPTIONS": "detect_leaks=0"}


def state_of(pid):
    return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0]


class JobTest(unittest.TestCase):
    def setUp(self):
        self.folder = Path(tempfile.mkdtemp()).resolve()
        self.addCleanup(shutil.rmtree, self.folder)
        self.mark = {"TEST_JOB_MARK": uuid.uuid4().hex}
        self.history = new_history()  # of the jobs that start() starts

    def file(self, name, content, mode=0o755):
        path = self.folder / name
        path.write_bytes(content.encode())
        path.chmod(mode)
        return path

    def build(self, compiler, source, *flags):
        binary = self.folder / f"built-{uuid.uuid4().hex[:8]}"
        built = run(compiler, source, "-o", binary, *flags)
        self.assertEqual(built.returncode, 0, built.stderr)
        return binary

    def start(self, *words, prefix=(), **options):
        """Starts a job that the test goes on to talk to."""
        streams = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        inherited = {name: value for name, value in os.environ.items() if name not in NEUTRAL}
        job = subprocess.Popen([str(word) for word in (*prefix, KEEL, "run", *words)], bufsize=0,
                               env={**inherited, **self.history, **self.mark}, **{**streams, **options})
        self.addCleanup(job.__exit__, None, None, None)
        self.addCleanup(job.kill)
        return job

    def read_until(self, job, wanted, times=1, patience=30):
        seen = b""
        while seen.count(wanted) < times:
            readable = select.select([job.stdout], [], [], patience)[0]
            self.assertTrue(readable, f"no {wanted!r} after {seen!r}")
            more = job.stdout.read(65536)
            self.assertTrue(more, f"the output ended without {wanted!r}: {seen!r}")
            seen += more
        return seen

    def processes(self):
        """The name of each live process that descends from this test's jobs, by pid."""
        found = {}
        for entry in Path("/proc").glob("[0-9]*"):
            try:
                if self.mark["TEST_JOB_MARK"].encode() in (entry / "environ").read_bytes():
                    found[int(entry.name)] = (entry / "comm").read_text().strip()
            except OSError:
                continue
        return found

    def remembered(self):
        """The causes for which each node is blamed in `self.history`."""
        nodes = json.loads(run(KEEL, "nodes", "--json", env=self.history, check=True).stdout)["nodes"]
        return {node["node"]: [incident["cause"] for incident in node["incidents"]] for node in nodes}

    def eventually(self, condition):
        deadline = time.monotonic() + 30
        while not condition():
            self.assertLess(time.monotonic(), deadline, self.processes())
            time.sleep(0.02)

    def assert_prints(self, result, lines):
        """The job succeeded silently, with these lines in any order."""
        self.assertEqual((result.returncode, result.stderr), (0, ""))
        self.assertEqual(sorted(result.stdout.splitlines()), sorted(lines))

    def assert_fails(self, result, status, *fragments):
        """There is one short message, with all the fragments."""
        self.assertEqual(result.returncode, status, result.stderr)
        self.assertEqual(sum(line.startswith("keel: ") for line in result.stderr.splitlines()), 1,
                         result.stderr)
        self.assertLessEqual(len(result.stderr[result.stderr.index("keel: "):].splitlines()), 24,
                             result.stderr)
        for fragment in fragments:
            self.assertIn(fragment, result.stderr)
