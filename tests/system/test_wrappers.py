"""The compiler wrappers, used from an installation that was moved to a path with a space in it."""

import os
import shlex
import shutil
import tempfile
import unittest
from pathlib import Path

from harness import TREE, run

PROGRAM = """
#include <mpi.h>
#include <stdio.h>
int main(int argc, char **argv)
{
    int size;
    MPI_Init(&argc, &argv);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    printf("%d ranks, any source is %d\\n", size, MPI_ANY_SOURCE);
    return MPI_Finalize();
}
"""

PROJECT = """
cmake_minimum_required(VERSION 3.20)
project(Hello C)
find_package(MPI 5.0 REQUIRED)
add_executable(hello hello.c)
target_link_libraries(hello MPI::MPI_C)
"""

IS_SANITIZED = "KEEL_SANITIZE:STRING=\n" not in (TREE / "CMakeCache.txt").read_text()
needs_plain_library = unittest.skipIf(IS_SANITIZED, "a plain program cannot load a sanitized library")


class Wrappers(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        folder = tempfile.TemporaryDirectory()
        cls.addClassCleanup(folder.cleanup)
        cls.folder = Path(folder.name).resolve()
        run("cmake", "--install", TREE, "--prefix", cls.folder / "first", check=True)
        cls.tree = (cls.folder / "first").rename(cls.folder / "moved tree")
        for name in ("hello.c", "hello.cpp"):
            (cls.folder / name).write_text(PROGRAM)

    def output(self, *command, **options):
        result = run(*command, cwd=self.folder, **options)
        self.assertEqual(result.returncode, 0, result.stdout + result.stderr)
        return result.stdout

    def shown(self, wrapper, *arguments, **options):
        return shlex.split(self.output(self.tree / "bin" / wrapper, *arguments, **options))

    def check_runs(self, program, library, any_source):
        self.assertIn(str(self.tree / "lib" / library), self.output("ldd", program))
        self.assertEqual(self.output(program), f"1 ranks, any source is {any_source}\n")

    def test_help_with_one_dash_is_the_wrappers_own(self):
        self.assertRegex(self.output(self.tree / "bin/mpicc", "-help"), r"\AUsage: mpicc ")

    @needs_plain_library
    def test_each_builds_a_program_that_finds_its_library(self):
        for wrapper, source, library, any_source in (("mpicc", "hello.c", "libmpi.so.12", -2),
                                                     ("mpic++", "hello.cpp", "libmpi.so.12", -2),
                                                     ("mpicc_abi", "hello.c", "libmpi_abi.so.1", -1),
                                                     ("mpicxx_abi", "hello.cpp", "libmpi_abi.so.1", -1)):
            with self.subTest(wrapper):
                self.output(self.tree / "bin" / wrapper, source, "-o", "hello")
                self.check_runs("./hello", library, any_source)

    @needs_plain_library
    def test_cmake_finds_keel(self):
        (self.folder / "CMakeLists.txt").write_text(PROJECT)
        self.output("cmake", "-S", ".", "-B", "out", env={"PATH": f"{self.tree}/bin:{os.environ['PATH']}"})
        self.output("cmake", "--build", "out")
        self.check_runs("out/hello", "libmpi.so.12", -2)

    def test_show_prints_a_command_that_a_shell_reads_back(self):
        awkward = ["-DTEXT=\"a $b `c` \\d\"", "", "it's.c"]
        words = self.output(self.tree / "bin" / "mpicc", "-show", *awkward)
        read_back = self.output("sh", "-c", f"printf '%s\\n' {words}").splitlines()
        self.assertEqual(read_back[1:5], [f"-I{self.tree}/include", *awkward])
        self.assertIn("-lmpi", read_back)

    def test_compiling_alone_gets_no_link_flags(self):
        for flag in ("-c", "-E", "-S", "-compile-info"):
            self.assertNotIn("-lmpi", self.shown("mpicc", "-show", flag, "hello.c"))
        self.assertIn("-lmpi", self.shown("mpicc", "-link-info"))
        self.assertIn("-lmpi", self.shown("mpicc", "-show", "-Xlinker", "-E", "hello.o"))
        self.assertEqual(self.shown("mpicc_abi", "-showme:compile"), [f"-I{self.tree}/include/mpi_abi"])
        self.output(self.tree / "bin" / "mpicc", "-v")

    @unittest.skipUnless(shutil.which("g++"), "needs g++")
    def test_a_build_script_can_tell_that_the_compiler_is_gcc(self):
        for wrapper, compiler in (("mpicc", "gcc"), ("mpicxx", "g++"), ("mpicxx_abi", "g++")):
            self.assertEqual(self.shown(wrapper, "-show")[0], compiler)
            self.assertIn(compiler, run(self.tree / "bin" / wrapper, "-V").stderr)

    def test_the_compiler_can_be_chosen(self):
        self.assertEqual(self.shown("mpicc", "-show", env={"MPICH_CC": "ccache gcc"})[:2], ["ccache", "gcc"])
        self.assertEqual(self.shown("mpicxx", "-show", env={"MPICH_CXX": "clang++"})[0], "clang++")
        self.assertEqual(self.shown("mpicc", "-show", "-cc=clang", env={"MPICH_CC": "gcc"})[0], "clang")

    def test_a_missing_compiler_is_named(self):
        result = run(self.tree / "bin" / "mpicc", "-cc=no-such-cc", "hello.c")
        self.assertEqual(result.returncode, 127)
        self.assertIn("cannot find the compiler no-such-cc", result.stderr)

    def test_a_link_to_a_wrapper_finds_the_tree(self):
        (self.folder / "linked-cc").symlink_to(self.tree / "bin" / "mpicc")
        self.assertIn(f"-I{self.tree}/include", shlex.split(self.output("./linked-cc", "-show")))
