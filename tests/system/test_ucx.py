"""Jobs over UCX, with the system's release and with conda-forge's, plain and behind the strict layer."""

import re
import signal
import tempfile
import unittest
from pathlib import Path

from harness import KEEL, SOURCE, TREE, program, run

STRICT = TREE / "tests" / "fabric" / "ucx"
ROUNDS = 8
CHURNED_BYTES = ROUNDS * 4 << 20  # of each rank, in messages that are long enough to be read
BREACHES = {
    "no-handle": "a transfer has no memory handle",
    "freed-handle": "the new protocols of 1.15 would free this memory handle",
    "stale-handle": "a memory handle is not mapped",
    "send-outside": "a local buffer lies outside its mapped region",
    "read-into-outside": "a local buffer lies outside its mapped region",
    "read-from-outside": "a read strays from the remote region",
    "unmap-sending": "a region is unmapped while in use",
    "unmap-reading": "a region is unmapped while in use",
    "changed-buffer": "a buffer is changed while it is being sent",
    "destroy-key": "a key is destroyed while in use",
    "destroy-unflushed-key": "a key is destroyed while in use",
    "put-outside": "a put strays from the remote region",
    "put-forbidden": "a put goes to a region that forbids it",
    "foreign-key": "a key is used on another endpoint",
    "nested-progress": "progress is called from a callback",
    "early-arm": "the worker is armed before its events are drained",
    "rendezvous": "a send may turn into a rendezvous",
    "leak": "a region outlives its context",
}


def counts(name, text):
    return [int(value) for value in re.findall(rf"\b{name}=(\d+)", text)]


class SystemRelease(unittest.TestCase):
    plain = {}
    strict = {"LD_LIBRARY_PATH": str(STRICT)}

    def job(self, ranks, name, *arguments, env):
        return run(KEEL, "run", "-n", ranks, program(name), *arguments, env={"KEEL_TRANSPORTS": "ucx", **env})

    def succeed(self, *job, env):
        result = self.job(*job, env=env)
        self.assertEqual(result.returncode, 0, result.stderr)
        return result

    def churn(self, refusal, rounds=ROUNDS):
        """The probe checks every word that it receives."""
        env = {**self.strict, "KEEL_COUNTERS": "yes", "STRICT_REFUSE": refusal}
        report = self.succeed(2, "churn", rounds, env=env).stderr
        self.assertEqual(report.count("refused to register"), 1 if refusal else 0, report)
        return report

    def test_ucx_says_nothing_and_leaves_signals_libc_and_the_environment_alone(self):
        result = self.succeed(3, "guest", env=self.plain)
        self.assertEqual((result.stdout, result.stderr), ("loaded: ucx\n", ""))

    def test_the_users_choice_of_ucx_transports_wins(self):
        result = self.succeed(2, "pt2pt", env={**self.plain, "UCX_TLS": "sm", "UCX_LOG_LEVEL": "info"})
        self.assertRegex(result.stderr, r"(posix|sysv)/memory")
        self.assertNotIn("tcp/", result.stderr)

    def test_a_broken_connection_ends_the_job_and_names_the_peer(self):
        result = self.job(2, "guest", "hang-up", env=self.plain)
        self.assertNotEqual(result.returncode, 0)
        self.assertIn("to rank 1 on", result.stderr)

    def test_a_rank_that_is_busy_outside_mpi_has_answered_first(self):
        self.succeed(2, "absence", env={**self.plain, "KEEL_UNEXPECTED_BYTES": "64K"})

    def test_traffic_keeps_its_order_when_ucx_does_not(self):
        for ranks, arguments, budget in [(2, [], None), (3, [], "4K"), (3, ["threads"], "16K")]:
            with self.subTest(ranks=ranks, arguments=arguments):
                env = {**self.strict, "KEEL_UNEXPECTED_BYTES": budget}
                report = self.succeed(ranks, "traffic", *arguments, env=env).stderr
                self.assertEqual([count > 0 for count in counts("overtakings", report)], [True] * ranks)

    def test_long_messages_are_not_copied_while_registrations_succeed(self):
        report = self.churn(None)
        self.assertEqual(counts("copy_free_bytes", report), [CHURNED_BYTES] * 2)
        self.assertEqual(counts("registrations_refused", report), [0, 0])

    def test_every_byte_arrives_when_all_user_buffers_are_refused(self):
        report = self.churn("first")
        self.assertEqual(counts("copy_free_bytes", report), [0, 0])
        self.assertGreater(min(counts("fallback_bytes", report)), 0)

    def test_long_messages_are_copied_when_the_user_has_chosen_protocols_that_cannot_read(self):
        env = {**self.strict, "KEEL_COUNTERS": "yes", "UCX_PROTO_ENABLE": "n"}
        report = self.succeed(2, "churn", 1, env=env).stderr
        self.assertEqual(counts("copy_free_bytes", report), [0, 0])

    def test_transfers_are_copy_free_until_refusals_begin(self):
        report = self.churn("100", rounds=30)
        self.assertEqual(counts("registrations", report), [100, 100])
        for name in "copy_free_bytes", "fallback_bytes":
            self.assertGreater(min(counts(name, report)), 0, name)

    def test_every_byte_arrives_when_refusals_come_at_random(self):
        report = self.churn("random")
        for name in "copy_free_bytes", "fallback_bytes", "registrations_refused":
            self.assertGreater(min(counts(name, report)), 0, name)


class CurrentRelease(SystemRelease):
    @classmethod
    def setUpClass(cls):
        prefix = run(SOURCE / "bench" / "peer", "mpich", "prefix", timeout=600, check=True).stdout.strip()
        # A folder with UCX alone, since the peer's has a libmpi too.
        scratch = tempfile.TemporaryDirectory()
        cls.addClassCleanup(scratch.cleanup)
        for library in Path(prefix, "lib").glob("libuc[mpst].so.0"):
            Path(scratch.name, library.name).symlink_to(library)
        cls.plain = {"LD_LIBRARY_PATH": scratch.name}
        cls.strict = {"LD_LIBRARY_PATH": f"{STRICT}:{scratch.name}",
                      "STRICT_UCX": f"{prefix}/lib/libucp.so.0"}

    def test_the_new_protocols_of_1_15_are_given_no_handle_to_free(self):
        self.succeed(2, "churn", 1, env={**self.strict, "STRICT_MINOR": "15", "UCX_PROTO_ENABLE": "y"})

    def test_it_is_another_release_than_the_systems(self):
        def version(env):
            info = run(KEEL, "info", env={**env, "KEEL_TRANSPORTS": "ucx"}).stdout
            return re.search(r"UCX (1\.\d+)", info)[1]

        self.assertEqual(version(self.plain), version(self.strict))
        self.assertNotEqual(version(self.plain), version({}))


class StrictLayer(unittest.TestCase):
    def offend(self, offence):
        return run(STRICT / "ucx_offender", offence, env=SystemRelease.strict)

    def test_a_program_that_keeps_the_rules_passes(self):
        result = self.offend("none")
        self.assertEqual(result.returncode, 0, result.stderr)

    def test_each_broken_rule_aborts(self):
        for offence, breach in BREACHES.items():
            with self.subTest(offence):
                result = self.offend(offence)
                self.assertEqual(result.returncode, -signal.SIGABRT)
                self.assertEqual(result.stderr.splitlines()[-1], f"strict ucx: {breach}")
