"""What `keel run --survive` does when ranks die, on one host."""

import os
import signal
import subprocess

from harness import program
from jobs import CONDUCT, JobTest, hellos, keel_run, mpiexec

MORTAL = program("mortal")
REVOKER = program("revoker")
GOES_ON = "going on without it"
ALL_BY_NETWORK = {"KEEL_TRANSPORTS": "ofi"}


def survive(*words, ranks=4, **options):
    return keel_run("--survive", "-n", ranks, *words, **options)


class SurvivalTest(JobTest):
    def assert_survives(self, result, survivors, *fragments):
        """Each fragment is in a line of its own, and Keel has said nothing else."""
        self.assertEqual((result.returncode, result.stdout), (0, "survived\n" * survivors), result.stderr)
        lines = [line for line in result.stderr.splitlines() if line.startswith("keel: ")]
        self.assertEqual(len(lines), len(fragments), result.stderr)
        for line, fragment in zip(lines, fragments):
            self.assertIn(fragment, line)

    def report_of(self, result, status):
        self.assertEqual(result.returncode, status, result.stderr)
        self.assertEqual(result.stderr.count("keel: the job failed"), 1, result.stderr)
        return result.stderr[result.stderr.index("keel: the job failed"):]


class Deaths(SurvivalTest):
    def test_each_kind_of_death_gets_one_line_and_the_job_succeeds(self):
        for how, words in [("kill", "signal 9"), ("segv", "[app-segfault]"), ("exit", "status 3"),
                           ("quit", "[exit-without-finalize]"), ("unborn", "signal 9"),
                           ("parting", "signal 9")]:
            with self.subTest(how):
                done = survive(MORTAL, how, 1, 1)
                self.assert_survives(done, 3, words)
                self.assertRegex(done.stderr, rf"\Akeel: rank 1 on \S+ .*{GOES_ON}.*\n\Z")

    def test_a_job_without_a_death_says_nothing(self):
        self.assert_prints(survive(CONDUCT, "hello"), hellos(4))

    def test_many_deaths_take_few_lines(self):
        done = survive(MORTAL, "kill", 1, 46, ranks=48)
        self.assert_survives(done, 2, *[GOES_ON] * 8, "46 of 48 ranks died in all")

    def test_input_that_a_dead_rank_0_leaves_holds_nothing_up(self):
        with subprocess.Popen(["yes"], stdout=subprocess.PIPE) as endless:
            self.assert_survives(survive(MORTAL, "kill", 0, 0, stdin=endless.stdout), 3, "rank 0")

    def test_the_network_opens_and_closes_without_the_dead(self):
        for how in ["unborn", "parting"]:
            with self.subTest(how):
                done = survive(MORTAL, how, 0, 1, env=ALL_BY_NETWORK)
                self.assert_survives(done, 2, GOES_ON, GOES_ON)


class Wrappers(SurvivalTest):
    def test_a_death_counts_while_the_wrapper_still_runs(self):
        wrapper = ('"$0" kill 1 1 2>/dev/null && exec touch "$1"; '
                   'until [ -e "$1" ]; do sleep 0.01; done; exit 9')
        self.assert_survives(survive("sh", "-c", wrapper, MORTAL, self.folder / "finished"), 3, "rank 1")

    def test_a_program_that_its_wrapper_never_reaps_is_dead_all_the_same(self):
        job = self.start("--survive", "-n", 2, "sh", "-c", '"$0" kill 1 1 & exec sleep 600', MORTAL)
        self.read_until(job, b"survived")

    def test_a_program_does_not_outlive_its_wrapper(self):
        job = self.start("--survive", "-n", 3, "sh", "-c", '"$0" await 1 1; exit', MORTAL)
        victim = int(self.read_until(job, b"\n").split()[1])
        os.kill(os.getpgid(victim), signal.SIGKILL)
        self.read_until(job, b"survived", times=2)
        self.assertNotIn(victim, self.processes())
        self.assertEqual(job.wait(30), 0)


class Failures(SurvivalTest):
    def test_a_fatal_error_is_reported_as_the_death_that_caused_it(self):
        report = self.report_of(survive(MORTAL, "in-turn", 1, 2, "fatal"), 128 + signal.SIGKILL)
        self.assertRegex(report, r"\Akeel: the job failed: rank 1 on \S+ was killed by signal 9")
        self.assertRegex(report, r"that was fatal to rank [03] .*MPI_Recv")

    def test_mpi_abort_ends_the_job(self):
        self.assertIn("[app-abort]", self.report_of(survive(MORTAL, "kill", 1, 1, "abort"), 7))

    def test_a_survivor_that_fails_fails_the_job(self):
        self.assertIn("status 5 after MPI_Finalize", self.report_of(survive(MORTAL, "kill", 1, 1, "fail"), 5))

    def test_the_job_fails_if_all_die(self):
        report = self.report_of(survive(MORTAL, "in-turn", 0, 3), 128 + signal.SIGKILL)
        self.assertRegex(report,
                         r"(?s)\Akeel: the job failed: rank 0 .*all 4 ranks died.*ranks 1-3 were dead")

    def test_a_deadlock_of_the_survivors_is_not_blamed_on_the_dead(self):
        for mistake, words in [("deadlock", "one of 3 ranks that wait for each other"),
                               ("wildcard", "waits for rank 2, which waits for it"),
                               ("unrevoked", "rank 0 waits in MPIX_Comm_shrink")]:
            with self.subTest(mistake):
                report = self.report_of(survive(MORTAL, "kill", 1, 1, mistake), 1)
                for fragment in "[deadlock]", words, "MPIX_Comm_revoke":
                    self.assertIn(fragment, report)
                self.assertNotRegex(report, "for rank 1|dead, holding")

    def test_a_rank_that_leaves_without_mpi_init_is_named(self):
        done = survive("sh", "-c", '[ $PMI_RANK = 2 ] || exec "$0" kill 2 2', MORTAL)
        self.assert_fails(done, 1, "rank 2", "[exit-without-init]")

    def test_an_interrupt_is_not_survived(self):
        job = self.start("--survive", "-n", 3, MORTAL, "await", 1, 1)
        self.read_until(job, b"waiting")
        job.send_signal(signal.SIGINT)
        errors = job.communicate(timeout=30)[1].decode()
        self.assertEqual(job.returncode, 128 + signal.SIGINT)
        self.assertIn("[interrupted]", errors)
        self.assertNotIn(GOES_ON, errors)


class Revocations(JobTest):
    def test_a_node_hears_of_any_number_in_a_plain_job_while_the_launcher_is_stopped(self):
        start = self.folder / "start"
        job = self.start("-n", 3, "--env", f"REVOKER_START={start}",
                         "sh", "-c", '"$0" 1000 && touch "$1/$PMI_RANK"', REVOKER, self.folder)
        self.read_until(job, b"ready", times=3)
        job.send_signal(signal.SIGSTOP)
        start.touch()
        self.eventually(lambda: all((self.folder / rank).exists() for rank in "012"))
        job.send_signal(signal.SIGCONT)
        self.assertEqual(job.communicate(timeout=30), (b"heard\n" * 3, b""))


class Flags(SurvivalTest):
    def test_other_launchers_flags_mean_the_same(self):
        for flags in [["--with-ft", "ulfm"], ["--with-ft=ULFM"], ["-disable-auto-cleanup"]]:
            with self.subTest(flags):
                self.assert_survives(mpiexec(*flags, "-n", 2, MORTAL, "kill", 1, 1), 1, "rank 1")

    def test_without_them_a_death_ends_the_job(self):
        done = keel_run("--with-ft", "no", "-n", 2, MORTAL, "kill", 1, 1)
        self.assert_fails(done, 128 + signal.SIGKILL, "the job failed: rank 1")

    def test_an_unknown_kind_of_fault_tolerance_is_refused(self):
        self.assert_fails(keel_run("--with-ft", "cr", "true"), 2, "needs ulfm or no, not 'cr'")

    def test_another_library_is_refused_in_either_order(self):
        for flags in [["--survive", "--own-mpi"], ["--own-mpi", "--survive"]]:
            self.assert_fails(keel_run(*flags, "true"), 2, "cannot survive deaths with --own-mpi")

    def test_a_rank_that_joins_by_pmi_makes_deaths_end_the_job(self):
        rank = ('echo "cmd=init pmi_version=1 pmi_subversion=1" >&$PMI_FD; read -r reply <&$PMI_FD; '
                '[ $PMI_RANK = 1 ] && kill -9 $$; exec sleep 600')
        done = survive("bash", "-c", rank, ranks=2)
        self.assertIn("any death ends the job", done.stderr)
        self.assertIn("rank 1", self.report_of(done, 128 + signal.SIGKILL))
