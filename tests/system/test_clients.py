"""Programs that were built years ago, for other MPIs, run on Keel where they are installed."""

import os
import re
import shutil
import tempfile
import unittest
from pathlib import Path

from harness import KEEL, SOURCE, TREE, run
from jobs import needs_plain_build

PEERS = Path(os.environ.get("PEERS", "/opt/peers"))
KEELS_LIBRARY = (TREE / "lib" / "libmpi.so.12").resolve()

needs_intel_benchmarks = unittest.skipUnless(
    (PEERS / "impi").exists() or shutil.which("micromamba") and os.access(PEERS.parent, os.W_OK),
    "Intel's benchmarks need micromamba, and a folder named by PEERS to be installed in")


def intel_folder():
    prefix = run(SOURCE / "bench" / "peer", "impi", "prefix", timeout=280, check=True).stdout.strip()
    return Path(prefix) / "bin"


def started_libraries(folder):
    """The MPI libraries in the logs that LD_DEBUG=files has left there."""
    return [Path(name).resolve() for log in folder.glob("loader.*")
            for name in re.findall(r"calling init: (.*/libmpi[^/\n]*)$", log.read_text(), re.MULTILINE)]


class Client(unittest.TestCase):
    def run_on_keel(self, *command, env=None):
        """Runs on two ranks, and asks the loader which MPI libraries it started."""
        with tempfile.TemporaryDirectory() as folder:
            tracing = ["env", "LD_DEBUG=files", f"LD_DEBUG_OUTPUT={folder}/loader"]
            done = run(KEEL, "run", "-n", 2, *tracing, *command, env=env, cwd=folder, timeout=200)
            started = started_libraries(Path(folder))
        self.assertEqual(done.returncode, 0, done.stdout[-2000:] + done.stderr)
        self.assertEqual(started, 2 * [KEELS_LIBRARY])
        self.assertIn("[none]", run(KEEL, "explain", input=done.stdout + done.stderr).stdout)
        return done.stdout + done.stderr


@needs_plain_build
class NetPipe(Client):
    def test_every_mode_passes_the_integrity_check(self):
        for mode in [], ["-a"], ["-S"], ["-s"], ["-2", "-a"]:
            with self.subTest(mode=mode):
                output = self.run_on_keel("NPmpich2", "-i", "-n", 20, "-u", 1048576, "-o", "np.out", *mode)
                self.assertEqual(output.count("Integrity check passed"), 36, output)


@needs_intel_benchmarks
@needs_plain_build
class IntelBenchmarks(Client):
    SHORT = ["-msglog", "0:17", "-iter", 10]

    @classmethod
    def setUpClass(cls):
        cls.folder = intel_folder()

    def assert_runs(self, name, benchmarks, *arguments, env=None):
        self.assertIn("RPATH", run("readelf", "-d", self.folder / name).stdout)
        output = self.run_on_keel(self.folder / name, *arguments, env=env)
        self.assertEqual(output.count("# Benchmarking"), benchmarks, output)

    def test_mpi1(self):
        self.assert_runs("IMB-MPI1", 19, *self.SHORT)

    def test_nonblocking_collectives(self):
        self.assert_runs("IMB-NBC", 13, *self.SHORT)

    def test_point_to_point(self):
        self.assert_runs("IMB-P2P", 6, *self.SHORT, "-pause", 0)

    def test_threads(self):
        self.assert_runs("IMB-MT", 10, "-thread_level", "multiple", "-count", "1,1024", "-repeat", 20,
                         "-check", "on", env={"OMP_NUM_THREADS": "2"})
