"""Fortran programs work on Keel, whether Keel's wrapper or MPICH's built them."""

import platform
import re
import tempfile
import unittest
from pathlib import Path

from harness import KEEL, SOURCE, TREE, run

PROGRAMS = SOURCE / "tests" / "fortran"
OURS = TREE / "bin" / "mpifort"
DEBIANS = "mpifort.mpich"
DEBIANS_LIBRARY = Path(f"/usr/lib/{platform.machine()}-linux-gnu/libmpichfort.so.12")
EACH_BINDING = ("header.f", "module_mpi.f90", "module_f08.f90")


def line_of(source, text):
    return next(number for number, line in enumerate(source.read_text().splitlines(), 1) if text in line)


@unittest.skipUnless(OURS.exists(), "Keel was built without Fortran")
class Fortran(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def build(self, compiler, name, *flags):
        program = self.folder / Path(name).stem
        built = run(compiler, "-g", PROGRAMS / name, *flags, "-o", program, cwd=self.folder)
        self.assertEqual(built.returncode, 0, built.stderr)
        return program

    def check_runs(self, program, *wrapper):
        """Returns the MPI libraries that it loaded."""
        result = run(KEEL, "run", "-n", 3, "env", "LD_DEBUG=libs", *wrapper, program, cwd=self.folder)
        self.assertEqual(result.returncode, 0, result.stdout + re.sub(r"(?m)^ +\d+:.*\n", "", result.stderr))
        return {Path(path).resolve() for path in re.findall(r"calling init: (\S*libmpi\S*)", result.stderr)}

    def test_each_binding_works(self):
        for name in EACH_BINDING:
            with self.subTest(name):
                self.check_runs(self.build(OURS, name, "-O2"))

    def test_binaries_built_with_debians_mpich_run_unmodified(self):
        for name in EACH_BINDING:
            with self.subTest(name):
                libraries = self.check_runs(self.build(DEBIANS, name))
                self.assertEqual({path.parent for path in libraries}, {TREE / "lib"})

    def test_a_vendors_bindings_work_on_top_of_keel(self):
        vendors = self.folder / "libvendor.so"
        vendors.symlink_to(DEBIANS_LIBRARY)
        libraries = self.check_runs(self.build(DEBIANS, "header.f"), f"LD_PRELOAD={vendors}")
        self.assertIn(TREE / "lib" / "libmpi.so.12", libraries)

    def test_reports_show_fortrans_names_and_lines(self):
        source = PROGRAMS / "troubles.f90"
        program = self.build(OURS, source.name)
        crash = run(KEEL, "run", "-n", 2, program).stderr
        self.assertIn(f"physics::advance at troubles.f90:{line_of(source, '! crashes')}", crash)
        hang = run(KEEL, "run", "-n", 2, program, "hang").stderr
        self.assertIn(f"waits in MPI_Recv at troubles.f90:{line_of(source, '! hangs')} ", hang)
