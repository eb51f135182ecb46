"""Programs that fork, take storms of signals, ignore signals, or unload the library.

Long: 20 minutes
"""

import os
import signal
import subprocess
import sys
from unittest import mock

from harness import IS_LONG, KEEL, SEED, TREE, extent, program, run
from jobs import NEUTRAL, NO_LEAK_CHECK, JobTest, needs_plain_build

HABITS = program("habits")
TRANSPORTS = ["shm", "ofi", "ucx"]
RUNS = extent(1, 100)
ROUNDS = 2

# The numbers are the standard ABI's MPI_COMM_WORLD and MPI_INFO_NULL.
UNLOADER = """
import _ctypes, ctypes, sys
WORLD, NO_INFO = ctypes.c_void_p(0x101), ctypes.c_void_p(0x130)

def call(name, *arguments):
    library = ctypes.CDLL(sys.argv[1])
    assert library[name](*arguments) == 0, name
    _ctypes.dlclose(library._handle)

flag, window = ctypes.c_int(), ctypes.c_void_p()
call("MPI_Initialized", ctypes.byref(flag))
call("MPI_Init", None, None)
call("MPI_Win_create_dynamic", NO_INFO, WORLD, ctypes.byref(window))
call("MPI_Barrier", WORLD)
call("MPI_Win_free", ctypes.byref(window))
call("MPI_Finalize")
call("MPI_Finalized", ctypes.byref(flag))
print(flag.value)
"""


def ignore_children_and_pipes():
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    signal.signal(signal.SIGPIPE, signal.SIG_IGN)


class Habits(JobTest):
    def tearDown(self):
        self.eventually(lambda: not self.processes())

    def launch(self, *command, env=None, **options):
        return run(*command, env={**NEUTRAL, **self.mark, **(env or {})}, timeout=120, **options)

    def assert_lives_with(self, *habits, ranks=2, transports=TRANSPORTS, **options):
        """With no ranks, the program runs without a launcher."""
        launcher = [KEEL, "run", "-n", ranks] if ranks else []
        signals = 0
        for transport in transports:
            for seed in range(SEED, SEED + RUNS):
                with self.subTest(transport=transport, seed=seed):
                    done = self.launch(*launcher, HABITS, self.folder / "file", ROUNDS, *habits,
                                       env={"KEEL_TRANSPORTS": transport, "SEED": str(seed)}, **options)
                    self.assertEqual((done.returncode, done.stderr), (0, ""))
                    counts = [int(line.split()[0]) for line in done.stdout.splitlines()]
                    self.assertEqual(len(counts), max(ranks, 1))
                    signals += sum(counts)
        if IS_LONG:
            print(f"{' '.join(habits)}: {RUNS * len(transports)} jobs, {signals} signals")

    def test_a_storm_of_signals_from_start_to_end(self):
        self.assert_lives_with("storm")

    def test_children_of_every_kind(self):
        with mock.patch.dict(os.environ, NO_LEAK_CHECK):
            self.assert_lives_with("forks", "litter")

    def test_spawning_in_a_storm_while_children_are_ignored(self):
        self.assert_lives_with("storm", "deaf", "spawn", transports=["shm,ofi"],
                               preexec_fn=ignore_children_and_pipes)
        self.assert_lives_with("storm", "deaf", "spawn", transports=["shm,ofi"], ranks=0)

    def test_a_child_does_not_hide_its_parents_death(self):
        server = subprocess.Popen([HABITS, "", "0", "serve"], stdout=subprocess.PIPE, bufsize=0,
                                  env={**os.environ, **self.mark, **self.history}, start_new_session=True)
        with server:
            try:
                self.read_until(server, b"published")
                done = self.launch(HABITS, "", 0, "storm", "call", env=self.history)
                self.assertEqual((done.returncode, done.stderr), (0, ""))
                self.assertEqual(server.wait(60), -signal.SIGKILL)
                done = self.launch(HABITS, "", 0, "call", env=self.history)
                self.assert_fails(done, 1, "no running process has published")
            finally:
                os.killpg(server.pid, signal.SIGKILL)

    @needs_plain_build
    def test_the_library_is_closed_after_every_call(self):
        for transport in TRANSPORTS:
            with self.subTest(transport=transport):
                done = self.launch(KEEL, "run", "-n", 2, sys.executable, "-Sc", UNLOADER,
                                   TREE / "lib" / "libmpi_abi.so.1", env={"KEEL_TRANSPORTS": transport})
                self.assert_prints(done, ["1", "1"])
