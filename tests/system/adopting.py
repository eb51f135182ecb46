"""Small projects as users have them, one for each build system, and a base for tests that build them."""

import tempfile
import unittest
from pathlib import Path

from harness import run
from jobs import NEUTRAL

HELLO_C = """
#include <mpi.h>
#include <stdio.h>
int main(int argc, char **argv)
{
    char library[MPI_MAX_LIBRARY_VERSION_STRING];
    int length, rank, ranks = 1;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Allreduce(MPI_IN_PLACE, &ranks, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    MPI_Get_library_version(library, &length);
    if (rank == 0)
        printf("%.4s, header %d, %d ranks\\n", library, MPI_VERSION, ranks);
    return MPI_Finalize();
}
"""

HELLO_FORTRAN = """
program hello
  use mpi_f08
  character(len=MPI_MAX_LIBRARY_VERSION_STRING) :: library
  integer :: length, rank, ranks = 1
  call MPI_Init()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  call MPI_Allreduce(MPI_IN_PLACE, ranks, 1, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD)
  call MPI_Get_library_version(library, length)
  if (rank == 0) print '(a, ", header ", i0, ", ", i0, " ranks")', library(1:4), MPI_VERSION, ranks
  call MPI_Finalize()
end program
"""

CMAKE_PROJECT = """
cmake_minimum_required(VERSION 3.20)
project(Hello C Fortran)
find_package(MPI 5.0 REQUIRED)
if(NOT (MPI_Fortran_HAVE_F77_HEADER AND MPI_Fortran_HAVE_F90_MODULE AND MPI_Fortran_HAVE_F08_MODULE))
  message(FATAL_ERROR "a Fortran binding is missing")
endif()
add_executable(hello_c hello.c)
target_link_libraries(hello_c MPI::MPI_C)
add_executable(hello_fortran hello.f90)
target_link_libraries(hello_fortran MPI::MPI_Fortran)
enable_testing()
add_test(NAME two COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} 2 $<TARGET_FILE:hello_fortran>)
set_tests_properties(two PROPERTIES PASS_REGULAR_EXPRESSION "Keel, header 5, 2 ranks")
"""

PKG_CONFIG_PROJECT = """
all: by_c by_cxx by_abi by_fortran
by_c: ; cc hello.c -o $@ $(shell pkg-config --cflags --libs keel)
by_cxx: ; c++ -x c++ hello.c -o $@ $(shell pkg-config --cflags --libs mpi-cxx)
by_abi: ; cc hello.c -o $@ $(shell pkg-config --cflags --libs keel-abi)
by_fortran: ; gfortran hello.f90 -o $@ $(shell pkg-config --cflags --libs keel-fort)
"""

AUTOCONF_PROJECT = """
AC_INIT([hello], [1])
AC_PROG_CC
AC_CHECK_FUNC([MPI_Session_init], [], [AC_MSG_ERROR([no MPI])])
AC_CONFIG_FILES([configured.mk])
AC_OUTPUT
"""

FILES = {"hello.c": HELLO_C, "hello.f90": HELLO_FORTRAN, "CMakeLists.txt": CMAKE_PROJECT,
         "pkg-config.mk": PKG_CONFIG_PROJECT, "configure.ac": AUTOCONF_PROJECT,
         "configured.mk.in": "configured: ; @CC@ hello.c -o $@\n"}

# What an outer make, or a module that the person running the tests has loaded, would pass on.
UNSET = dict.fromkeys(["MAKEFLAGS", "MAKELEVEL", "MFLAGS", "DESTDIR", "PREFIX", "MPI_HOME", "LD_LIBRARY_PATH",
                       "SLURM_MPI_TYPE", "MANPATH", "LOADEDMODULES", "_LMFILES_", "CMAKE_GENERATOR"])


def greeting(ranks):
    """What the programs print if they were built with Keel's header and run on its library."""
    return f"Keel, header 5, {ranks} ranks\n"


def output(*command, env=None, **options):
    result = run(*command, env={**NEUTRAL, **UNSET, **(env or {})}, **{"timeout": 240, **options})
    if result.returncode != 0:
        raise AssertionError(f"{command} exited with {result.returncode}:\n{result.stdout}{result.stderr}")
    return result.stdout


class AdoptionTest(unittest.TestCase):
    """Each test has a folder of its own, outside the checkout, with the projects in it."""

    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name).resolve()
        for name, text in FILES.items():
            (self.folder / name).write_text(text)

    def output(self, *command, **options):
        return output(*command, cwd=self.folder, **options)

    def assert_solves(self, printed):
        self.assertRegex(printed, r"heat: .* on 4 ranks, .*: correct\n")

    def check_demo(self, tree):
        self.output(tree / "bin/mpicc", "-O2", tree / "share/doc/keel/examples/heat.c", "-o", "heat", "-lm")
        self.assertIn(f"{tree}/lib/libmpi.so.12", self.output("ldd", "heat"))
        self.assert_solves(self.output(tree / "bin/keel", "run", "-n", 4, "./heat"))
