"""Jobs over libfabric's TCP providers, with the system's release and with conda-forge's."""

import re
import tempfile
import unittest
from pathlib import Path

from harness import KEEL, SOURCE, program, run

UNSET = dict.fromkeys(["FI_PROVIDER", "FI_TCP_IFACE", "FI_NET_IFACE",
                       "KEEL_REGISTRATION", "KEEL_PINNED_BYTES"])


def counts(name, text):
    return [int(value) for value in re.findall(rf"\b{name}=(\d+)", text)]


class SystemRelease(unittest.TestCase):
    library = {}
    layered = {"FI_PROVIDER": "tcp;ofi_rxm"}

    def keel(self, *words, env=None):
        return run(KEEL, *words, env={**UNSET, "KEEL_TRANSPORTS": "ofi", **self.library, **(env or {})})

    def succeed(self, ranks, name, *arguments, env=None):
        result = self.keel("run", "-n", ranks, program(name), *arguments, env=env)
        self.assertEqual(result.returncode, 0, result.stderr)
        return result

    def test_libfabric_says_nothing_and_leaves_signal_handlers_alone(self):
        result = self.succeed(2, "guest")
        self.assertEqual((result.stdout, result.stderr), ("loaded: libfabric\n", ""))

    def test_the_native_provider_is_preferred_and_the_users_choices_win(self):
        self.assertRegex(self.keel("info").stdout, r"provider (tcp|net), ")
        chosen = self.keel("info", env={**self.layered, "FI_NET_IFACE": "lo"})
        self.assertIn("provider tcp;ofi_rxm, lo", chosen.stdout)

    def test_an_interface_that_does_not_exist_is_named(self):
        result = self.keel("run", "-n", 2, program("hello"), env={"FI_TCP_IFACE": "nowhere0"})
        self.assertNotEqual(result.returncode, 0)
        self.assertIn("finds no TCP on nowhere0", result.stderr)

    def test_long_messages_are_read_in_parts_within_the_bound_on_pinned_memory(self):
        env = {**self.layered, "KEEL_COUNTERS": "yes", "KEEL_PINNED_BYTES": "1M"}
        report = self.succeed(2, "traffic", env=env).stderr
        self.assertEqual([0 < peak <= 1 << 20 for peak in counts("pinned_peak", report)], [True, True])
        self.assertEqual([count > 0 for count in counts("copy_free_bytes", report)], [True, True])

    def straggle(self, ranks):
        with tempfile.TemporaryDirectory() as folder:
            self.succeed(ranks, "straggler", Path(folder, "passed"))

    def test_a_half_sent_packet_is_not_overwritten(self):
        self.straggle(3)

    def test_a_waiting_rank_sleeps(self):
        """One that spins takes a large share of a core even on a busy machine."""
        share = re.search(r"idle_cpu ([\d.]+)", self.succeed(2, "idle").stdout)
        self.assertLess(float(share[1]), 2)


class CurrentRelease(SystemRelease):
    @classmethod
    def setUpClass(cls):
        prefix = run(SOURCE / "bench" / "peer", "mpich", "prefix", timeout=600, check=True).stdout.strip()
        # A folder with libfabric alone, since the peer's has a libmpi too.
        scratch = tempfile.TemporaryDirectory()
        cls.addClassCleanup(scratch.cleanup)
        for name in ["fabric", "rdmacm", "efa", "ibverbs", "nl-3", "nl-route-3"]:
            for library in Path(prefix, "lib").glob(f"lib{name}.so.*"):
                Path(scratch.name, library.name).symlink_to(library)
        cls.library = {"LD_LIBRARY_PATH": scratch.name}

    def test_more_half_sent_packets_than_buffers_hold_nobody_up(self):
        self.straggle(42)

    def test_this_is_the_second_version_of_libfabric(self):
        self.assertIn("libfabric 2.", self.keel("info").stdout)
