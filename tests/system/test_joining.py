"""How a process finds its job: under wrappers and tools, nested, alone, and at the limit on descriptors."""

import resource
import sys

from harness import KEEL, program, run
from jobs import CONDUCT, JobTest, hellos, keel_run, needs, needs_plain_build

ALONE = "0 1 0 0"


def descriptor_limit(soft, hard=None):
    limits = (soft, hard or resource.getrlimit(resource.RLIMIT_NOFILE)[1])
    return lambda: resource.setrlimit(resource.RLIMIT_NOFILE, limits)


class Joining(JobTest):
    def test_more_ranks_than_cores_under_both_abis(self):
        for abi in ("mpich", "standard"):
            self.assert_prints(keel_run("-n", 9, program("conduct", abi), "hello"), hellos(9))

    def test_a_wrapper_finds_its_place_in_the_environment(self):
        script = "echo $PMI_RANK $PMI_SIZE $MPI_LOCALRANKID $MPI_LOCALNRANKS"
        self.assert_prints(keel_run("-n", 2, "sh", "-c", script, env={"PMI_RANK": "7", "PMI_SIZE": "8"}),
                           ["0 2 0 2", "1 2 1 2"])

    def test_a_wrapper_may_close_every_descriptor(self):
        wrapper = "import subprocess, sys; sys.exit(subprocess.call(sys.argv[1:], close_fds=True))"
        self.assert_prints(keel_run("-n", 3, sys.executable, "-c", wrapper, CONDUCT, "hello"), hellos(3))

    @needs("gdb")
    @needs_plain_build
    def test_ranks_under_gdb(self):
        result = keel_run("-n", 2, "gdb", "-nx", "-batch", "-ex", "run", "--args", CONDUCT, "hello")
        self.assertEqual(result.returncode, 0, result.stderr)
        self.assertLessEqual(set(hellos(2)), set(result.stdout.splitlines()))

    @needs("valgrind")
    @needs_plain_build
    def test_ranks_under_valgrind(self):
        result = keel_run("-n", 2, "valgrind", "-q", "--error-exitcode=9", CONDUCT, "hello")
        self.assertEqual((result.returncode, sorted(result.stdout.splitlines())), (0, hellos(2)),
                         result.stderr)

    def test_a_ranks_child_is_a_job_of_its_own(self):
        self.assert_prints(keel_run("-n", 2, CONDUCT, "child", "hello"), hellos(2) + [ALONE] * 2)

    def test_a_nested_launch_is_a_job_of_its_own(self):
        self.assert_prints(keel_run("-n", 2, KEEL, "run", "-n", 3, CONDUCT, "hello"), hellos(3) * 2)

    def test_a_wrappers_second_program_is_refused_unless_the_job_has_one_rank(self):
        twice = ("sh", "-c", '"$0" hello && "$0" hello', CONDUCT)
        self.assert_prints(keel_run("-n", 1, *twice), [ALONE] * 2)
        result = keel_run("-n", 2, *twice)
        self.assertEqual((result.returncode, sorted(result.stdout.splitlines())), (1, hellos(2)))
        self.assertIn("has already run an MPI program", result.stderr)

    def test_the_wrong_key_or_rank_does_not_get_in(self):
        for change in ["KEEL_JOB_KEY=" + "0" * 32, "KEEL_JOB_RANK=5", "KEEL_JOB_RANK=-1"]:
            result = keel_run("-n", 1, "env", change, CONDUCT, "hello")
            self.assertEqual((result.returncode, result.stdout), (1, ""))
            self.assertIn("hung up", result.stderr)

    def test_without_a_launcher_the_job_has_one_rank(self):
        for env in [{}, {"PMI_SIZE": "1"}, {"SLURM_NTASKS": "8"},
                    {"SLURM_STEP_NUM_TASKS": "1", "PMIX_RANK": "0"}]:
            self.assert_prints(run(CONDUCT, "hello", env=env), [ALONE])

    def test_another_launchers_ranks_do_not_run_as_separate_jobs(self):
        for name in ["PMI_SIZE", "OMPI_COMM_WORLD_SIZE", "SLURM_STEP_NUM_TASKS", "PMIX_RANK"]:
            self.assert_fails(run(CONDUCT, "hello", env={name: "4"}), 1, f"{name}=4", "keel run")
            self.assert_prints(keel_run("-n", 2, CONDUCT, "hello", env={name: "4"}), hellos(2))


class DescriptorLimits(JobTest):
    def test_a_soft_limit_is_raised_for_the_agent_only(self):
        self.assert_prints(keel_run("-n", 128, CONDUCT, "hello", preexec_fn=descriptor_limit(256)),
                           hellos(128))
        self.assert_prints(keel_run("-n", 1, "sh", "-c", "ulimit -n", preexec_fn=descriptor_limit(256)),
                           ["256"])

    def test_two_descriptors_a_rank_are_enough(self):
        self.assert_prints(keel_run("-n", 100, CONDUCT, "hello", preexec_fn=descriptor_limit(256, 256)),
                           hellos(100))

    def test_an_inherited_descriptor_beyond_the_limit_is_named(self):
        result = run("bash", "-c", 'exec 251</dev/null; ulimit -n 128; exec "$@"', "-", KEEL, "run", "true")
        self.assert_fails(result, 1, "descriptor 251 is open", "ulimit -Hn")

    def test_a_hard_limit_gets_one_message_whose_cure_works(self):
        result = keel_run("-n", 128, CONDUCT, "hello", preexec_fn=descriptor_limit(256, 256))
        self.assert_fails(result, 1, "[too-many-open-files]", "256", "ulimit -Hn")
        needed = int(result.stderr.split(" need ")[1].split()[0])
        result = keel_run("-n", 128, CONDUCT, "hello", preexec_fn=descriptor_limit(256, needed))
        self.assert_prints(result, hellos(128))
