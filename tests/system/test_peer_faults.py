"""`keel explain` names what went wrong in real jobs of other MPI libraries, as far as their output tells."""

import json
import tempfile
import unittest
from pathlib import Path

from harness import KEEL, SOURCE, run
from jobs import NEUTRAL, needs_peer

PEER = SOURCE / "bench" / "peer"
FAULTS = SOURCE / "bench" / "probes" / "faults.c"


class PeerFaults:
    """The modes that hang under every peer, deadlock and mismatch, print nothing and are left out."""

    @classmethod
    def setUpClass(cls):
        folder = tempfile.TemporaryDirectory()
        cls.addClassCleanup(folder.cleanup)
        cls.faults = Path(folder.name, "faults")
        run(PEER, cls.peer, "cc", FAULTS, "-o", cls.faults, timeout=250, check=True)

    def output_of(self, *command):
        """On a busy machine, Intel's launcher now and then ends without a word."""
        for _ in range(5):
            job = run(PEER, self.peer, "run", "-n", 2, *command, env=NEUTRAL, timeout=100)
            if job.stdout or job.stderr:
                return job.stdout + job.stderr
        self.fail(f"{self.peer} prints nothing")

    def explain(self, *command):
        log = self.output_of(*command)
        return json.loads(run(KEEL, "explain", "--json", input=log, check=True).stdout), log

    def check(self, mode, cause, rank=None):
        report, log = self.explain(self.faults, mode)
        self.assertEqual(report["cause"], cause, log)
        if rank is not None:
            self.assertEqual(report["rank"], rank, log)

    def test_a_crash_is_a_segfault(self):
        self.check("segv", "app-segfault", self.crashed_rank)

    def test_an_abort_names_its_rank(self):
        self.check("abort", "app-abort", 1)

    def test_a_short_receive_is_a_truncation(self):
        self.check("truncate", "message-truncated")

    def test_a_healthy_job_is_no_failure(self):
        self.check("lines", "none")

    def test_a_missing_program_is_named(self):
        report, log = self.explain(self.faults.with_name("absent"))
        self.assertEqual(report["cause"], "executable-not-found", log)


@needs_peer("mpich")
class Mpich(PeerFaults, unittest.TestCase):
    peer = "mpich"
    crashed_rank = None  # Hydra names only the process id

    def test_a_leak_of_communicators_is_named(self):
        self.check("comms", "too-many-communicators")


@needs_peer("openmpi")
class OpenMpi(PeerFaults, unittest.TestCase):
    peer = "openmpi"
    crashed_rank = 1

    def test_an_early_exit_is_named(self):
        self.check("early-exit", "exit-without-finalize", 1)


@needs_peer("impi")
class IntelMpi(PeerFaults, unittest.TestCase):
    peer = "impi"
    crashed_rank = 1

    def test_an_early_exit_shows_only_as_a_kill_so_the_answer_is_hedged(self):
        report, log = self.explain(self.faults, "early-exit")
        self.assertEqual(report["certainty"], "probable", log)
        self.assertIn("MPI_Finalize", report["cure"])
