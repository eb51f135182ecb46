"""Jobs that the launchers of other MPI libraries start on this machine."""

import os
import re
import socket

from harness import KEEL, SOURCE, TREE, program, run
from jobs import CONDUCT, NEUTRAL, JobTest, hellos, keel_run, needs, needs_peer

ALONE = "0 1 0 0"
LIFECYCLE = program("lifecycle")

# bench/peer puts the peer's own libmpi.so.12 on the search path.
WITH_KEEL = ("env", f"LD_LIBRARY_PATH={TREE / 'lib'}")


def peer(name):
    return (SOURCE / "bench" / "peer", name, "run")


class Launches:
    """What holds under every launcher."""

    def launch(self, ranks, *command, env=None, **options):
        return run(*self.launcher, "-n", ranks, *WITH_KEEL, *command, env={**NEUTRAL, **(env or {})},
                   timeout=200, **options)

    def assert_reported_once(self, result, status, *fragments):
        self.assertEqual(result.returncode, status, result.stderr)
        self.assertEqual(result.stderr.count("keel: "), 1, result.stderr)
        for fragment in fragments:
            self.assertIn(fragment, result.stderr)

    def test_the_ranks_are_one_job_and_share_memory(self):
        self.assert_prints(self.launch(3, program("whereabouts", "standard")),
                           [f"{rank} {socket.gethostname()} 0,1,2" for rank in range(3)])

    def test_a_revocation_needs_no_agent(self):
        self.assert_prints(self.launch(4, program("revoke")), [])

    def test_programs_are_numbered(self):
        result = self.launch(1, CONDUCT, "hello", ":", "-n", 2, *WITH_KEEL, CONDUCT, "hello")
        self.assert_prints(result, ["0 3 3 0", "1 3 3 1", "2 3 3 1"])

    def test_abort_ends_the_job_with_its_status_and_last_words(self):
        result = self.launch(3, CONDUCT, "abort", 7)
        self.assert_reported_once(result, 7, f"rank 1 on {socket.gethostname()}", "[app-abort]")
        # Open MPI's launcher may put an unfinished last line on either stream.
        self.assertIn("the reason, with no newline", result.stdout + result.stderr)

    def test_no_thread_of_the_launchers_library_takes_the_programs_signals(self):
        self.assert_prints(self.launch(2, program("tenant"), "signal"), ["taken"] * 2)

    def test_a_ranks_child_is_a_job_of_its_own(self):
        self.assert_prints(self.launch(2, CONDUCT, "child", "hello"), hellos(2) + [ALONE] * 2)

    def test_the_nearer_launcher_counts(self):
        self.assert_prints(self.launch(2, KEEL, "run", "-n", 3, CONDUCT, "hello"), hellos(3) * 2)
        self.assert_prints(keel_run("-n", 1, *self.launcher, "-n", 3, *WITH_KEEL, CONDUCT, "hello"),
                           hellos(3))


@needs("mpiexec.mpich")
class DebianMpich(Launches, JobTest):
    launcher = ("mpiexec.mpich",)

    def test_a_mistake_of_all_ranks_is_reported_once(self):
        self.assert_reported_once(self.launch(4, CONDUCT, "bad-call"), 1, "[invalid-rank]")
        self.assert_reported_once(self.launch(4, CONDUCT, "too-soon"), 1, "[mpi-call-outside-init]")

    def test_no_rank_waits_for_one_that_has_closed_its_session(self):
        one_core = ("taskset", "-c", min(os.sched_getaffinity(0)))  # so that the others wake late
        result = self.launch(1, *one_core, LIFECYCLE, "open", "close", "await-sign", ":",
                             "-n", 3, *WITH_KEEL, *one_core, LIFECYCLE, "open", "close", "give-sign",
                             cwd=self.folder)
        self.assertEqual(result.returncode, 0, result.stderr)

    def test_a_crash_names_the_file_of_a_program_on_the_path(self):
        faults = program("faults")
        result = self.launch(2, faults.name, "segv", env={"PATH": f"{faults.parent}:{os.environ['PATH']}"})
        self.assertIn(f"`addr2line -f -e {faults.resolve()} ", result.stderr)

    def test_and_of_one_that_the_loader_is_told_to_run(self):
        faults = program("faults")
        loader = re.search(r"/\S*ld-linux\S*", run("ldd", faults, check=True).stdout)[0]
        self.assertIn(f"`addr2line -f -e {faults} ", self.launch(2, loader, faults, "segv").stderr)

    def test_a_misspelt_setting_is_mentioned_once(self):
        result = self.launch(3, CONDUCT, "hello", env={"KEEL_LAUNCER": "pmix"})
        self.assert_reported_once(result, 0, "did you mean KEEL_LAUNCHER?")

    def test_the_setting_overrides_the_launcher(self):
        self.assert_prints(self.launch(2, CONDUCT, "hello", env={"KEEL_LAUNCHER": "none"}), [ALONE] * 2)
        self.assert_reported_once(self.launch(1, CONDUCT, "hello", env={"KEEL_LAUNCHER": "pmix"}), 1,
                                  "PMIX_NAMESPACE", "[launcher-mismatch]")

    def test_a_wrapper_that_closes_the_descriptor_is_named(self):
        result = self.launch(2, "bash", "-c", 'exec {PMI_FD}>&-; exec "$0" hello', CONDUCT)
        self.assertNotEqual(result.returncode, 0)
        self.assertNotIn(ALONE, result.stdout)
        self.assertIn("leave the descriptor PMI_FD open", result.stderr)

    def test_a_job_of_one_rank_may_run_several_programs(self):
        self.assert_prints(self.launch(1, "sh", "-c", '"$0" hello && "$0" hello', CONDUCT), [ALONE] * 2)


@needs("mpiexec.mpich")
class DebianMpichByPort(Launches, JobTest):
    launcher = ("mpiexec.mpich", "-localhost", "localhost", "-iface", "lo", "-pmi-port")


@needs_peer("mpich")
class Mpich(Launches, JobTest):
    launcher = peer("mpich")


@needs_peer("impi")
class Intel(Launches, JobTest):
    launcher = peer("impi")

    def test_a_mapping_in_segments(self):
        self.assert_prints(self.launch(3, CONDUCT, "hello", env={"I_MPI_PMI_VALUE_LENGTH_MAX": "48"}),
                           hellos(3))


@needs_peer("openmpi")
class OpenMpi(Launches, JobTest):
    launcher = peer("openmpi")


class WithoutSuchLauncher(JobTest):
    def test_a_library_that_cannot_be_loaded_is_named(self):
        for library, variables in [("libpmix.so.2", {"PMIX_NAMESPACE": "job", "PMIX_RANK": "1"}),
                                   ("libpmi2.so.0", {"PALS_APID": "job", "PALS_RANKID": "1"})]:
            self.file(library, "no library")
            result = run(CONDUCT, "hello", env={"LD_LIBRARY_PATH": str(self.folder), **variables})
            self.assert_fails(result, 1, library, "[missing-shared-library]", "LD_LIBRARY_PATH")

    def test_the_setting_makes_ranks_speak_pmi_to_the_agent(self):
        self.assert_prints(keel_run("-n", 3, CONDUCT, "hello", env={"KEEL_LAUNCHER": "pmi1"}), hellos(3))
