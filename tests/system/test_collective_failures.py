"""Collectives and constructors when ranks die, revoke or disagree. ORDEALS=N runs N times as many seeds."""

import os
import unittest

from harness import KEEL, SOURCE, on_cluster, program, quoted, run

ORDEALS = int(os.environ.get("ORDEALS", "1"))
FIRST_SEED = int(os.environ.get("SEED", "1"))


def launch(network, *words, **options):
    prefix = [] if network == "shm" else [SOURCE / "tools" / "on-network", network]
    return run(*prefix, KEEL, "run", *words, **options)


def seeds(count):
    return range(FIRST_SEED, FIRST_SEED + count * ORDEALS)


class Ordeals(unittest.TestCase):
    def check_ordeals(self, network, count, room):
        for seed in seeds(count):
            with self.subTest(seed=seed):
                abi = "mpich" if seed % 2 else "standard"
                result = launch(network, "--survive", "-n", 3 + seed % 4, program("ordeal", abi), 8,
                                env={"SEED": str(seed)})
                self.assertEqual(result.returncode, 0, result.stderr)
                self.assertRegex(result.stdout, rf"^\d left, with room for {room} direct paths\n$")

    def test_calls_end_rightly_over_shared_memory(self):
        self.check_ordeals("shm", 6, r"[1-9]\d+")

    def test_calls_end_rightly_with_a_core_for_each_rank(self):
        for seed in seeds(2):
            with self.subTest(seed=seed):
                result = launch("shm", "--survive", "-n", 3, program("ordeal"), 8,
                                env={"SEED": str(seed), "HWLOC_SYNTHETIC": "pu:128"})
                self.assertEqual(result.returncode, 0, result.stderr)
                self.assertIn("2 left, ", result.stdout)

    def test_calls_end_rightly_over_libfabric(self):
        self.check_ordeals("ofi", 1, "0")

    def test_calls_end_rightly_over_ucx(self):
        self.check_ordeals("ucx", 1, "0")

    def test_calls_end_rightly_across_nodes_of_several_ranks(self):
        job = quoted("keel", "run", "--survive", "-n", 7, "-w", "nid[0001-0003]", program("ordeal"), 10)
        for seed in seeds(1):
            with self.subTest(seed=seed):
                result = on_cluster(f"SEED={seed} {job}", hosts=3)
                self.assertEqual(result.returncode, 0, result.stderr)
                self.assertIn(" left, ", result.stdout)

    def test_constructors_on_a_communicator_with_a_dead_member(self):
        for abi in "mpich", "standard":
            result = launch("shm", "--survive", "-n", 8, program("remnant", abi))
            self.assertEqual((result.returncode, result.stdout), (0, "done\n" * 7), result.stderr)


class Mismatches(unittest.TestCase):
    def check_report(self, mode, *words):
        for network in "shm", "ofi":
            with self.subTest(network=network):
                result = launch(network, "-n", 4, program("discord"), mode, timeout=20)
                self.assertNotEqual(result.returncode, 0)
                for word in "[collective-mismatch]", *words:
                    self.assertIn(word, " ".join(result.stderr.split()))

    def test_a_root_that_has_gone_on_is_found_out(self):
        self.check_report("kind", "in MPI_Barrier", "rank 0 in MPI_Bcast")

    def test_a_rank_that_polls_finds_the_other_call(self):
        self.check_report("polling", "in MPI_Ibarrier", "rank 0 in MPI_Ibcast")

    def test_another_root_is_found_out(self):
        self.check_report("root", "MPI_Bcast", "rank 2 has root 3", "from rank 0")

    def test_a_nonblocking_call_may_cross_a_blocking_one(self):
        result = launch("shm", "-n", 4, program("discord"), "crossed", timeout=20)
        self.assertEqual((result.returncode, result.stderr), (0, ""))

    def test_ranks_that_are_only_ahead_are_no_mismatch(self):
        result = launch("shm", "-n", 4, program("discord"), "late")
        self.assertEqual((result.returncode, result.stderr), (0, ""))
