"""Fortran programs work on Keel whoever built them, and so do vendors' Fortran and C++ bindings."""

import platform
import re
import tempfile
import unittest
from pathlib import Path

from harness import KEEL, SOURCE, TREE, run
from jobs import IS_SANITIZED, needs_peer, needs_plain_build

PROGRAMS = SOURCE / "tests" / "fortran"
OURS = TREE / "bin" / "mpifort"
OUR_C_LIBRARY = TREE / "lib" / "libmpi.so.12"
OUR_FORTRAN_LIBRARY = TREE / "lib" / "libmpifort.so.12"
DEBIANS = "mpifort.mpich"
DEBIANS_LIBRARIES = Path(f"/usr/lib/{platform.machine()}-linux-gnu")
DEBIANS_HEADERS = Path(f"/usr/include/{platform.machine()}-linux-gnu/mpich")
EACH_BINDING = ("header.f", "module_mpi.f90", "module_f08.f90")

# What a program can import from MPICH's Fortran library: procedures, operators and the types of handles.
FOR_PROGRAMS = re.compile(r"(?i:p?mpix?r?_(?!rinit)\w+_)|__mpi_(constants|sizeofs|f08_callbacks)_MOD_\w+"
                          r"|__mpi_f08_types_MOD_(\w+_n?eq(_f|_f08)?|__\w+|mpi_sizeof\w+)")

needs_fortran = unittest.skipUnless(OURS.exists(), "Keel was built without Fortran")


def line_of(source, text):
    return next(number for number, line in enumerate(source.read_text().splitlines(), 1) if text in line)


def exports_of(library):
    return {line.split()[-1] for line in run("nm", "-D", "--defined-only", library).stdout.splitlines()}


def prefix_of(peer):
    return Path(run(SOURCE / "bench" / "peer", peer, "prefix", timeout=600, check=True).stdout.strip())


class Programs(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def build(self, compiler, name, *flags):
        program = self.folder / Path(name).stem
        flags += ("-fsanitize=address",) if IS_SANITIZED else ()
        built = run(compiler, PROGRAMS / name, *flags, "-o", program, cwd=self.folder)
        self.assertEqual(built.returncode, 0, built.stderr)
        return program

    def check_runs(self, program, *settings):
        """Returns the MPI libraries that it loaded."""
        result = run(KEEL, "run", "-n", 3, "env", "LD_DEBUG=libs", *settings, program, cwd=self.folder)
        self.assertEqual(result.returncode, 0, result.stdout + re.sub(r"(?m)^ +\d+:.*\n", "", result.stderr))
        return {Path(path).resolve() for path in re.findall(r"calling init: (\S*libmpi\S*)", result.stderr)}

    def check_has_the_names_of(self, library):
        names = set(filter(FOR_PROGRAMS.fullmatch, exports_of(library)))
        self.assertIn("mpi_send_f08ts_", names)
        self.assertEqual(names - exports_of(OUR_FORTRAN_LIBRARY), set())


@needs_fortran
class Fortran(Programs):
    def test_each_binding_works(self):
        for name in (*EACH_BINDING, "sentinels.f", "extensions.f90", "callbacks.f90"):
            with self.subTest(name):
                self.check_runs(self.build(OURS, name, "-O2"))

    def test_the_wrapper_calls_gfortran_by_its_own_name(self):
        self.assertIn("gfortran", run(OURS, "-show").stdout.split()[0])

    def test_the_wrapper_warns_of_long_default_integers(self):
        self.assertIn("INTEGER(4)", run(OURS, "-fdefault-integer-8", "-show").stderr)

    def test_a_receive_into_a_section_outlasts_a_death(self):
        result = run(KEEL, "run", "--survive", "-n", 2, self.build(OURS, "bereaved.f90"))
        self.assertEqual(result.stdout, "received\n", result.stderr)

    @needs_plain_build
    def test_binaries_built_with_debians_mpich_run_unmodified(self):
        for name in EACH_BINDING:
            with self.subTest(name):
                libraries = self.check_runs(self.build(DEBIANS, name))
                self.assertEqual(libraries, {OUR_C_LIBRARY, OUR_FORTRAN_LIBRARY})

    def test_it_has_the_names_of_debians_library(self):
        self.check_has_the_names_of(DEBIANS_LIBRARIES / "libmpichfort.so.12")

    @needs_peer("mpich")
    def test_it_has_the_names_of_upstreams_library(self):
        self.check_has_the_names_of(prefix_of("mpich") / "lib" / "libmpifort.so.12")

    def test_reports_show_fortrans_names_and_lines(self):
        source = PROGRAMS / "troubles.f90"
        program = self.build(OURS, source.name, "-g")
        crash = run(KEEL, "run", "-n", 2, program).stderr
        self.assertIn(f"physics::advance at troubles.f90:{line_of(source, '! crashes')}", crash)
        hang = run(KEEL, "run", "-n", 2, program, "hang").stderr
        self.assertIn(f"waits in MPI_Recv at troubles.f90:{line_of(source, '! hangs')} ", hang)


@needs_fortran
@needs_plain_build
class VendorsFortran(Programs):
    def check_works(self, compiler, library):
        """A gfortran program gets Keel's bindings, unless a library of that SONAME is already there."""
        for name in ("header.f", "sentinels.f"):
            with self.subTest(name):
                libraries = self.check_runs(self.build(compiler, name), f"LD_PRELOAD={library}")
                self.assertEqual(libraries, {OUR_C_LIBRARY, library.resolve()})

    def test_debians(self):
        self.check_works(DEBIANS, DEBIANS_LIBRARIES / "libmpichfort.so")

    @needs_peer("mpich")
    def test_upstreams(self):
        self.check_works(OURS, prefix_of("mpich") / "lib" / "libmpifort.so")

    @needs_peer("impi")
    def test_intels(self):
        self.check_works(OURS, prefix_of("impi") / "lib" / "libmpifort.so")


@needs_plain_build
class VendorsCxx(Programs):
    def check_works(self, headers, bindings, c_library):
        folder = bindings.parent
        program = self.build("g++", "bindings.cpp", f"-I{headers}", bindings, folder / c_library,
                             f"-Wl,-rpath,{folder}")
        self.assertEqual(self.check_runs(program), {OUR_C_LIBRARY, bindings.resolve()})

    def test_debians(self):
        self.check_works(DEBIANS_HEADERS, DEBIANS_LIBRARIES / "libmpichcxx.so", "libmpich.so")

    @needs_peer("mpich")
    def test_upstreams(self):
        prefix = prefix_of("mpich")
        self.check_works(prefix / "include", prefix / "lib" / "libmpicxx.so", "libmpi.so")

    @needs_peer("impi")
    def test_intels(self):
        """Its package has no header."""
        self.check_works(DEBIANS_HEADERS, prefix_of("impi") / "lib" / "libmpicxx.so", "libmpi.so")
