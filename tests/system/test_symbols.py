"""Keel's libraries stand in for MPICH's: no symbol is missing, and programs cross over in both directions."""

import os
import platform
import re
import tempfile
import unittest
from pathlib import Path

from harness import TREE, run
from jobs import needs_plain_build

UPSTREAM = Path(os.environ.get("PEERS", "/opt/peers")) / "mpich"
DEBIAN = Path(f"/usr/lib/{platform.machine()}-linux-gnu/libmpich.so.12")
HEAT = Path(__file__).resolve().parents[2] / "examples" / "heat.c"
OURS = TREE / "lib" / "libmpi.so.12"
OURS_STANDARD = TREE / "lib" / "libmpi_abi.so.1"


class Symbols(unittest.TestCase):
    def require(self, path):
        if not path.exists():
            self.skipTest(f"{path} is not installed")
        return path

    def exported(self, library, pattern):
        lines = run("nm", "-D", "--defined-only", self.require(library)).stdout.splitlines()
        return {line.split()[-1] for line in lines if re.match(pattern, line.split()[-1])}

    def test_the_standard_abi_has_all_of_its_functions(self):
        header = self.require(UPSTREAM / "include" / "mpi_abi.h").read_text()
        wanted = set(re.findall(r"^\w+ (P?MPI_\w+)\(", header, re.MULTILINE))
        # The MPI Forum's header has two more than MPICH's.
        wanted |= {f"{prefix}MPI_P{way}_init_c" for prefix in ("", "P") for way in ("send", "recv")}
        self.assertEqual(len(wanted), 2 * 664)
        self.assertEqual(self.exported(OURS_STANDARD, "P?MPI_"), wanted)

    def test_no_symbol_of_mpich_is_missing(self):
        for theirs in (UPSTREAM / "lib" / "libmpi.so.12", DEBIAN):
            with self.subTest(library=theirs):
                wanted = self.exported(theirs, "P?MPIX?_")
                self.assertGreater(len(wanted), 1200)
                self.assertEqual(wanted - self.exported(OURS, ""), set())

    def cross(self, compiler, launcher, libraries):
        with tempfile.TemporaryDirectory() as folder:
            program = Path(folder) / "heat"
            built = run("env", "MPICH_CC=cc", self.require(compiler), "-O2", HEAT, "-o", program, "-lm")
            self.assertEqual(built.returncode, 0, built.stderr)
            library = libraries / "libmpi_abi.so.1"
            preload = [] if libraries == TREE / "lib" else [f"LD_PRELOAD={self.require(library)}"]
            result = run(launcher, "-n", "2", "env", "LD_DEBUG=libs", *preload, program)
        self.assertEqual(result.returncode, 0, result.stdout)
        self.assertEqual(set(re.findall(r"calling init: (\S*libmpi_abi\S*)", result.stderr)), {str(library)})

    @needs_plain_build
    def test_a_program_built_by_mpich_for_the_standard_abi_runs_on_keel(self):
        self.cross(UPSTREAM / "bin" / "mpicc_abi", TREE / "bin" / "mpiexec", TREE / "lib")

    def test_a_program_built_by_keel_for_the_standard_abi_runs_on_mpich(self):
        self.cross(TREE / "bin" / "mpicc_abi", UPSTREAM / "bin" / "mpiexec", UPSTREAM / "lib")
