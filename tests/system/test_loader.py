"""Which MPI library a program ends up on: Keel's whatever it was linked with, or its own with --own-mpi."""

import shutil
import sys
from pathlib import Path

from harness import KEEL, SOURCE, TREE, run
from jobs import CONDUCT, JobTest, hellos, keel_run, needs, needs_plain_build

CONDUCT_SOURCE = SOURCE / "tests/programs/conduct.c"
KEEL_LIBRARY = (TREE / "lib/libmpi.so.12").resolve()


@needs_plain_build
class Libraries(JobTest):
    def build_conduct(self, compiler, *flags):
        return self.build(compiler, CONDUCT_SOURCE, "-D_GNU_SOURCE", "-pthread", *flags)

    def library_of(self, result, size):
        self.assertEqual(result.returncode, 0, result.stderr)
        line, = set(result.stdout.splitlines())
        self.assertEqual(line.split()[0], str(size))
        return Path(line.split(maxsplit=1)[1]).resolve()

    def vendor_library(self, name):
        """A library of that name whose MPI_Init gives it away."""
        source = self.file("vendor.c",
                           "int MPI_Init(void) { return 42; } int MPI_Finalize(void) { return 0; }")
        return self.build("cc", source, "-shared", "-fPIC", f"-Wl,-soname,{name}").rename(self.folder / name)

    def test_keel_wins_over_rpath_and_runpath_under_every_name(self):
        main = self.file("main.c", "int MPI_Init(), MPI_Finalize();"
                                   "int main(void) { return MPI_Init(0, 0) ?: MPI_Finalize(); }")
        for name, tags in [("libmpi.so.12", "disable"), ("libmpi.so.12", "enable"),
                           ("libmpich.so.12", "disable"),
                           ("libmpi_gnu_140.so.12", "disable"), ("libmpi_abi.so.1", "disable")]:
            with self.subTest(name=name, new_dtags=tags):
                binary = self.build("cc", main, self.vendor_library(name),
                                    f"-Wl,-rpath,{self.folder},--{tags}-new-dtags")
                self.assertEqual(run(binary).returncode, 42)
                self.assert_prints(keel_run("-n", 2, binary), [])
                self.assertEqual(keel_run("--own-mpi", "-n", 1, binary).returncode, 42)
                self.assertEqual(keel_run("-n", 1, KEEL, "run", "--own-mpi", "-n", 1, binary).returncode, 42)

    def test_dlopen_by_path_gets_keel_but_other_languages_libraries_are_left(self):
        script = "import ctypes, sys; print(hasattr(ctypes.CDLL(sys.argv[1]), 'MPI_Send'))"
        for name, is_keel in [("libmpi.so.12", True), ("libmpifort.so.12", False),
                              ("libmpicxx.so.12", False)]:
            self.assert_prints(keel_run("-n", 1, sys.executable, "-c", script, self.vendor_library(name)),
                               [str(is_keel)])

    def test_a_moved_tree_uses_its_own_library(self):
        moved = self.folder / "new place"
        for part in ("bin", "lib"):
            shutil.copytree(TREE / part, moved / part, symlinks=True)
        result = run(moved / "bin/mpirun", "-n", 2, CONDUCT, "library")
        self.assertEqual(self.library_of(result, 2).parent, moved / "lib")

    @needs("mpicc.mpich")
    def test_a_program_built_for_mpich_runs_on_keel_or_on_mpich(self):
        binary = self.build_conduct("mpicc.mpich")
        local = {"UCX_TLS": "self,sm"}
        self.assertEqual(self.library_of(keel_run("-n", 4, binary, "library"), 4), KEEL_LIBRARY)
        result = keel_run("--own-mpi", "-n", 4, binary, "library", env=local)
        self.assertIn("libmpich", self.library_of(result, 4).name)
        result = keel_run("--own-mpi", "-n", 2, binary, "hello", ":", "-n", 1, binary, "hello", env=local)
        self.assertEqual(sorted(result.stdout.splitlines()), ["0 3 3 0", "1 3 3 0", "2 3 3 1"])
        self.assert_fails(keel_run("--own-mpi", "-n", 2, binary, "abort", 7, env=local), 7, "rank 1",
                          "[app-abort]")
        self.assert_fails(keel_run("--own-mpi", "-n", 2, binary, "exit", 0, env=local), 1,
                          "[exit-without-finalize]")
        result = keel_run("--own-mpi", "-n", 1, binary, "hello", ":", "-n", 1, CONDUCT, "hello", env=local)
        self.assert_fails(result, 1, "[mpi-library-mixup]")

    def test_the_pmi_server_shares_keys_and_refuses_what_it_lacks(self):
        script = r"""
            ask() { printf '%b\n' "$1" >&$PMI_FD; read -r reply <&$PMI_FD; }
            ask 'cmd=init pmi_version=1 pmi_subversion=1'
            ask "cmd=put kvsname=k key=from$PMI_RANK value=v=$PMI_RANK"
            ask cmd=barrier_in
            ask "cmd=get kvsname=k key=from$((1 - PMI_RANK))"; echo "$PMI_RANK ${reply##* }"
            for request in 'cmd=get key=none' cmd=lookup_name 'mcmd=spawn\ntotspawns=1\nendcmd'; do
                ask "$request"; echo "${reply%% msg*}"
            done
            ask cmd=finalize"""
        refusals = [f"cmd={name}_result rc=-1" for name in ("get", "lookup", "spawn")]
        self.assert_prints(keel_run("-n", 2, "bash", "-c", script),
                           ["0 value=v=1", "1 value=v=0"] + refusals * 2)
        self.assert_fails(keel_run("-n", 1, "bash", "-c", "echo cmd=dance >&$PMI_FD; sleep 600"), 1,
                          "'dance'")

    def test_a_program_built_for_open_mpi_is_refused(self):
        main = self.file("main.c", "int MPI_Init(); int main(void) { return MPI_Init(); }")
        binary = self.build("cc", main, self.vendor_library("libmpi.so.40"))
        self.assert_fails(keel_run("-n", 4, binary), 1, "Open MPI", "mpicc", "[mpi-library-mixup]")
        self.assertIn("built for Open MPI", keel_run("-n", 1, "env", binary).stderr)

    def test_so_is_one_that_gets_open_mpi_through_another_library(self):
        solver = self.file("solver.c", "int MPI_Init(); int solve(void) { return MPI_Init(); }")
        library = self.build("cc", solver, "-shared", "-fPIC", self.vendor_library("libmpi.so.40"))
        main = self.file("main.c", "int solve(); int main(void) { return solve(); }")
        binary = self.build("cc", main, library, "-Wl,--allow-shlib-undefined")
        result = keel_run("-n", 4, binary, env={"LD_LIBRARY_PATH": str(self.folder)})
        self.assert_fails(result, 1, "Open MPI", "[mpi-library-mixup]")

    def test_programs_built_with_sanitizers_run_also_behind_a_wrapper(self):
        for sanitizer in ("address,undefined", "thread", "leak"):
            binary = self.build_conduct(TREE / "bin/mpicc", f"-fsanitize={sanitizer}")
            commands = [(binary, "hello"), ("--wdir", binary.parent, "env", f"./{binary.name}", "hello")]
            if sanitizer != "thread":
                commands.append(("sh", "-c", f"exec {binary} hello"))
            for command in commands:
                with self.subTest(sanitizer=sanitizer, command=command):
                    if run(binary, "hello").returncode != 0:
                        self.skipTest("this sanitizer does not work on this kernel")
                    self.assert_prints(keel_run("-n", 2, *command), hellos(2))

    def test_threads_with_small_stacks_still_start(self):
        self.assert_prints(keel_run("-n", 1, CONDUCT, "thread", 128 * 1024), ["joined"])
        self.assert_prints(keel_run("-n", 1, "env", CONDUCT, "thread", 128 * 1024), ["joined"])

    def test_asking_for_gpu_support_gets_a_notice(self):
        env = {"MPICH_GPU_SUPPORT_ENABLED": "1"}
        self.assert_fails(keel_run("-n", 2, CONDUCT, "hello", env=env), 0, "GPU", "--own-mpi")
        self.assert_prints(keel_run("--own-mpi", "-n", 1, "true", env=env), [])
