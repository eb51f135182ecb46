"""A rank that crashes or aborts is reported with its line, and dies as it would have without Keel."""

import os
import re
import resource
import unittest
from pathlib import Path

from harness import SOURCE, TREE, program, quoted, run
from jobs import JobTest, keel_run, needs, needs_plain_build

CRASHES = program("crashes")
CRASHES_SOURCE = SOURCE / "tests" / "programs" / "crashes.c"
MPICC = TREE / "bin" / "mpicc"

CXX_PROGRAM = """#include <mpi.h>
namespace grid {
struct Mesh {
    __attribute__((noinline)) void refine(int levels) { if (levels) throw levels; }
};
}
int main(int argc, char **argv) { MPI_Init(&argc, &argv); grid::Mesh().refine(argc); return MPI_Finalize(); }
"""

FORTRAN_PROGRAM = """module physics
contains
  subroutine step(cell)
    integer, pointer :: cell
    cell = 1
  end subroutine
end module
program model
  use physics
  use iso_c_binding
  interface
    integer(c_int) function init(argc, argv) bind(c, name="MPI_Init")
      import
      type(c_ptr), value :: argc, argv
    end function
  end interface
  integer, pointer :: cell => null()
  if (init(c_null_ptr, c_null_ptr) == 0) call step(cell)
end program
"""

# Runs its arguments where ptrace() and process_vm_readv() are refused.
JAILER = """#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>
int main(int argc, char **argv) {
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_ptrace, 2, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_process_vm_readv, 1, 0),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM)};
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    return prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){5, rules}) ||
           execv(argv[1], argv + 1);
}
"""


def line_of(pattern, source=CRASHES_SOURCE):
    lines = source.read_text().splitlines()
    return next(number for number, line in enumerate(lines, 1) if re.search(pattern, line))


def frame(function):
    """How the report shows the marked line of a function in crashes.c."""
    return f"{function} at crashes.c:{line_of(f'line: {function}[ .]')}"


class CrashTest(JobTest):
    def crash(self, *words, ranks=2, **options):
        return keel_run("-n", ranks, *words, cwd=self.folder, **options)

    def assert_shows(self, result, status, *frames):
        """The report has these fragments, in this order."""
        self.assertEqual(result.returncode, status, result.stderr)
        report = result.stderr[result.stderr.index("keel: "):]
        self.assertRegex(report, "(?s)" + ".*".join(map(re.escape, frames)))
        return report


@needs_plain_build
class Crashes(CrashTest):
    def test_a_segfault_shows_its_callers_and_inlined_functions_down_to_main(self):
        for abi in ("mpich", "standard"):
            report = self.assert_shows(self.crash(program("crashes", abi), "segv"), 139,
                                       "rank 1", frame("store"), frame("segv"), frame("main"))
            self.assertIn("address 0x0 is not mapped", report)
            self.assertNotIn("_start", report)

    def test_the_probe_of_faults_is_traced(self):
        line = line_of(r"\*nowhere = ", SOURCE / "bench" / "probes" / "faults.c")
        self.assert_shows(self.crash(program("faults"), "segv", ranks=4), 139,
                          "rank 1", "[app-segfault]", f"crash_here at faults.c:{line}")

    def test_threads_that_crash_together_give_one_backtrace(self):
        self.assert_shows(self.crash(CRASHES, "threads"), 139, frame("store"), frame("work"))

    def test_a_stack_overflow_is_named(self):
        result = self.crash("sh", "-c", f"ulimit -s 1024; exec {quoted(CRASHES)} recurse")
        self.assertIn("the stack overflowed", self.assert_shows(result, 139, frame("recurse")))

    def test_a_call_through_a_null_pointer_shows_the_caller(self):
        self.assert_shows(self.crash(CRASHES, "null_call"), 139, frame("null_call"), frame("main"))

    def test_a_failed_assertion_hides_the_insides_of_abort(self):
        report = self.assert_shows(self.crash(CRASHES, "assertion"), 134, "assert_fail", frame("assertion"))
        self.assertNotIn("raise", report)

    def test_an_illegal_instruction_and_a_bus_error_are_traced(self):
        self.assert_shows(self.crash(CRASHES, "illegal"), 132, frame("illegal"))
        self.assert_shows(self.crash(CRASHES, "bus"), 135, frame("bus"))

    @unittest.skipUnless(os.uname().machine == "x86_64", "only x86 traps a division by zero")
    def test_a_division_by_zero_is_traced(self):
        report = self.assert_shows(self.crash(CRASHES, "divide"), 136, frame("divide"))
        self.assertIn("integer division by zero", report)

    def test_a_crash_before_mpi_init_is_traced(self):
        self.assert_shows(self.crash(CRASHES, "before_init"), 139, frame("store"))

    def test_a_bad_buffer_shows_the_mpi_function_and_not_the_insides_of_keel(self):
        report = self.assert_shows(self.crash(CRASHES, "bad_buffer"), 139, "MPI_Send", frame("bad_buffer"))
        self.assertNotRegex(report, "libmpi|libc|PMPI")

    def test_mpi_abort_and_a_fatal_error_show_the_line_of_the_call(self):
        self.assert_shows(self.crash(CRASHES, "give_up"), 7, frame("give_up"))
        self.assertIn(frame("bad_rank"), self.crash(CRASHES, "bad_rank").stderr)

    def test_the_crash_of_a_forked_child_is_not_the_ranks(self):
        report = self.assert_shows(self.crash(CRASHES, "child_crashes"), 3, "exited with status 3")
        self.assertNotIn(frame("store"), report)

    def test_a_wrapper_hides_neither_the_signal_nor_the_line(self):
        for way, then, status in [("segv", "exit $?", 139), ("segv", "sleep 60", 1),
                                  ("before_init", "exit $?", 139)]:
            result = self.crash("sh", "-c", f"{quoted(CRASHES, way)}; {then}")
            self.assert_shows(result, status, "[app-segfault]", frame("store"))

    def test_when_all_ranks_crash_the_report_is_of_the_one_that_was_traced(self):
        report = self.assert_shows(self.crash(CRASHES, "segv", "all", ranks=40), 139, frame("store"))
        self.assertEqual(report.count(frame("segv")), 1)

    def test_no_right_to_trace_is_needed(self):
        jailer = self.build("cc", self.file("jailer.c", JAILER))
        result = run(jailer, TREE / "bin" / "keel", "run", "-n", 2, CRASHES, "segv", cwd=self.folder)
        self.assert_shows(result, 139, frame("store"), frame("main"))

    def test_survivors_go_on_after_a_crash(self):
        result = self.crash("--survive", CRASHES, "segv", ranks=3)
        self.assertEqual(result.returncode, 0, result.stderr)
        self.assertIn("rank 1", result.stderr)


@needs_plain_build
class OwnHandlers(CrashTest):
    def test_a_program_that_recovers_is_left_alone(self):
        self.assert_prints(self.crash(CRASHES, "recover"), ["recovered"])
        self.assert_prints(self.crash(CRASHES, "recover_early"), [])

    def test_a_handler_that_raises_the_signal_again_is_not_blamed(self):
        report = self.assert_shows(self.crash(CRASHES, "raise_again"), 139, frame("store"))
        self.assertNotIn("pass_on", report)

    def test_a_handler_that_calls_mpi_abort_hides_neither_the_signal_nor_the_line(self):
        for way, *fragments in [("caught_segv", "caught signal 11", "[app-segfault]", frame("store")),
                                ("caught_assertion", "caught signal 6", "[app-abort]", frame("assertion"))]:
            report = self.assert_shows(self.crash(CRASHES, way), 1, "rank 1", *fragments)
            self.assertNotIn("abort_job", report)

    def test_a_signal_that_is_merely_blocked_is_not_taken_for_caught(self):
        result = self.crash(CRASHES, "give_up_while_blocking")
        self.assertNotIn("signal", self.assert_shows(result, 7, "[app-abort]", frame("give_up")))

    def test_a_sanitizer_keeps_its_own_report(self):
        result = self.crash(self.build(MPICC, CRASHES_SOURCE, "-fsanitize=address", "-pthread"), "segv")
        self.assertIn("AddressSanitizer: SEGV", result.stderr)

    @needs("valgrind")
    def test_valgrind_finds_no_fault_with_an_abort(self):
        result = self.crash("valgrind", "-q", CRASHES, "give_up", "all", ranks=1)
        self.assertEqual(result.returncode, 7, result.stderr)
        self.assertNotIn("uninitialised", result.stderr)

    @needs("gdb")
    @unittest.skipUnless(Path("/proc/sys/kernel/core_pattern").read_text().startswith("core") and
                         resource.getrlimit(resource.RLIMIT_CORE)[1] == resource.RLIM_INFINITY,
                         "cores go elsewhere")
    def test_a_core_dump_is_of_the_fault_itself(self):
        result = self.crash("sh", "-c", f"ulimit -c unlimited; exec {quoted(CRASHES)} segv")
        self.assert_shows(result, 139, "dumped core", frame("store"))
        shown = run("gdb", "-batch", "-nx", "-ex", "frame", "-ex", "print $_siginfo.si_code", CRASHES,
                    *self.folder.glob("core*"), env={"DEBUGINFOD_URLS": None})
        self.assertRegex(shown.stdout, r"(?s)#0 [^\n]*store .*\$1 = 1")


@needs_plain_build
class DebugInformation(CrashTest):
    def with_separate_debug_file(self):
        binary = self.build(MPICC, CRASHES_SOURCE, "-g", "-O1", "-pthread")
        debug_file = self.folder / "separate.debug"
        run("objcopy", "--only-keep-debug", binary, debug_file, check=True)
        run("objcopy", "--strip-all", f"--add-gnu-debuglink={debug_file}", binary, check=True)
        return binary, debug_file

    @needs("objcopy", "addr2line")
    def test_a_separate_file_is_found_and_without_it_the_offset_suits_addr2line(self):
        binary, debug_file = self.with_separate_debug_file()
        self.assert_shows(self.crash(binary, "segv"), 139, frame("store"), frame("main"))
        hidden = debug_file.rename(self.folder / "hidden")
        offset = re.search(rf"{binary.name}\+(0x\w+)", self.crash(binary, "segv").stderr)[1]
        self.assertIn(f"crashes.c:{line_of('line: store')}", run("addr2line", "-e", hidden, offset).stdout)

    @needs("objcopy")
    def test_a_file_that_cannot_be_read_in_time_leaves_offsets_and_no_process(self):
        binary, debug_file = self.with_separate_debug_file()
        debug_file.unlink()
        os.mkfifo(debug_file)
        self.assert_shows(self.crash(binary, "segv", env=self.mark), 139, f"{binary.name}+0x")
        self.eventually(lambda: not self.processes())

    @needs("c++")
    def test_cxx_names_are_demangled(self):
        binary = self.build(TREE / "bin" / "mpicxx", self.file("mesh.cc", CXX_PROGRAM), "-g")
        self.assert_shows(self.crash(binary, ranks=1), 134, "grid::Mesh::refine at mesh.cc:4",
                          "main at mesh.cc:7")

    @needs("gfortran")
    def test_gfortran_prints_its_own_backtrace_and_the_report_has_the_line(self):
        binary = self.build("gfortran", self.file("model.f90", FORTRAN_PROGRAM), "-g", f"-J{self.folder}",
                            TREE / "lib" / "libmpi.so")
        result = self.crash(binary, ranks=1)
        self.assert_shows(result, 139, "physics::step at model.f90:5", "model at model.f90:18")
        self.assertIn("Program received signal SIGSEGV", result.stderr)


if __name__ == "__main__":
    unittest.main()
