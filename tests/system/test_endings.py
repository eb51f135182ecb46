"""How jobs end: the status, the one report, signals, and nothing left behind."""

import os
import signal
import socket

from harness import program as test_program
from jobs import CONDUCT, JobTest, keel_run, needs_plain_build, state_of

CRASHES = test_program("crashes")
RANK_1 = f"rank 1 on {socket.gethostname()}"
PLAIN_CRASHES = dict.fromkeys(["ASAN_OPTIONS", "TSAN_OPTIONS"], "handle_segv=0:handle_sigfpe=0")

# Each rank leaves a process in another session that has lost its parent, and that ignores SIGTERM.
LITTER = "trap '' TERM; (setsid sleep 600 &); sleep 600 & "


class Failures(JobTest):
    def test_each_failure_has_its_status_cause_and_rank(self):
        for mode, status, fragments in [
            ("crash 11", 139, ["signal 11", "[app-segfault]"]),
            ("crash 8", 136, ["[app-floating-point-exception]"]),
            ("crash 9", 137, ["signal 9"]),
            ("abort 7", 7, ["MPI_Abort", "code 7", "[app-abort]"]),
            ("abort -1", 255, ["[app-abort]"]),
            ("abort 256", 1, ["code 256"]),
            ("exit 0", 1, ["[exit-without-finalize]"]),
            ("exit 5", 5, ["status 5", "[exit-without-finalize]"]),
        ]:
            with self.subTest(mode=mode):
                result = keel_run("-n", 4, CONDUCT, *mode.split(), env=PLAIN_CRASHES)
                self.assert_fails(result, status, RANK_1, "others: ", "try:", *fragments)

    def test_abort_flushes_the_programs_last_words(self):
        self.assertEqual(keel_run("-n", 2, CONDUCT, "abort", 3).stdout, "the reason, with no newline")

    def test_a_mistake_that_every_rank_makes_is_reported_once(self):
        self.assert_fails(keel_run("-n", 8, CONDUCT, "bad-call"), 1, "MPI_Send", "13", "[invalid-rank]")
        self.assert_fails(keel_run("-n", 8, CONDUCT, "too-soon"), 1, "MPI_Barrier", "[mpi-call-outside-init]")

    def test_the_first_failure_sets_the_status(self):
        script = "trap 'exit 9' TERM; [ $PMI_RANK = 1 ] && exit 4; sleep 600 & wait"
        self.assert_fails(keel_run("-n", 3, "sh", "-c", script), 4, RANK_1, "[nonzero-exit]")

    def test_the_report_names_the_program_where_there_are_several(self):
        self.assert_fails(keel_run("-n", 1, "sleep", 600, ":", "-n", 1, "false"), 1, "rank 1 (false) on")

    def test_a_failure_after_finalize_lets_the_others_finish(self):
        result = keel_run("-n", 3, CONDUCT, "fail-late", 6)
        self.assert_fails(result, 6, RANK_1, "after MPI_Finalize")
        self.assertEqual(sorted(result.stdout.splitlines()), ["results of rank 0", "results of rank 2"])

    def test_a_rank_that_never_calls_init_does_not_hang_the_rest(self):
        for mpi_delay, other_delay in [(0, 0.2), (0.2, 0)]:
            result = keel_run("-n", 1, "sh", "-c", f'sleep {mpi_delay}; exec "$0" hello', CONDUCT, ":",
                              "-n", 1, "sleep", other_delay)
            self.assert_fails(result, 1, "rank 1", "without calling MPI_Init")

    def test_a_wrapper_cannot_hide_a_failure(self):
        self.assert_fails(keel_run("-n", 2, "sh", "-c", '"$0" abort 7; sleep 600', CONDUCT), 7, "[app-abort]")
        self.assert_fails(keel_run("-n", 2, "sh", "-c", '"$0" exit 3; true', CONDUCT), 1, RANK_1)
        self.assert_fails(keel_run("-n", 2, "sh", "-c", '"$0" exit 3; sleep 600', CONDUCT), 1, RANK_1,
                          "wrapper")

    def test_nor_can_one_that_never_reaps_its_program(self):
        self.assert_fails(keel_run("-n", 2, "sh", "-c", '"$0" exit 3 & exec sleep 600', CONDUCT), 1, RANK_1,
                          "wrapper")

    def test_a_program_that_cannot_start_gets_one_message(self):
        for program, status, fragment in [
            ("no-such-program", 127, "on PATH"), ("/no/such", 127, "/no/such"),
            (".", 126, f"{os.getcwd()}/."),
            (self.file("data", "", mode=0o644), 126, "chmod +x"),
            (self.file("from-windows", "#!/bin/sh\r\ntrue\r\n"), 126, "carriage return"),
        ]:
            with self.subTest(program=program):
                self.assert_fails(keel_run("-n", 4, program), status, fragment, "[executable-not-found]")
        self.assert_fails(keel_run("--wdir", "/no/such", "true"), 1, "/no/such", "No such file")

    def test_timeout(self):
        self.assert_fails(keel_run("--timeout", 0.2, "-n", 2, CONDUCT, "hang"), 124, "[time-limit]")
        self.assert_fails(keel_run("-n", 2, "sleep", 600, env={"MPIEXEC_TIMEOUT": "0.1"}), 124,
                          "[time-limit]")
        self.assert_prints(keel_run("--timeout", "1:00:00", "-n", 1, "echo", "in time"), ["in time"])

    def test_timeout_is_not_held_up_by_a_stalled_reader(self):
        job = self.start("--timeout", 0.2, "-n", 2, "yes")
        self.assertEqual(job.wait(60), 124)
        self.assertIn(b"[time-limit]", job.stderr.read())


class Signals(JobTest):
    def start_ready(self, script, *flags, **options):
        job = self.start(*flags, "-n", 2, "sh", "-c",
                         f"{script}; echo ready; while :; do sleep 600 & wait; done",
                         **options)
        self.read_until(job, b"ready\n", 2)
        return job

    def test_signals_are_passed_on_and_the_ranks_decide(self):
        job = self.start_ready("trap 'echo checkpoint' USR1; trap 'echo saved; exit 0' TERM")
        job.send_signal(signal.SIGUSR1)
        self.read_until(job, b"checkpoint\n", 2)
        job.terminate()
        self.assertEqual(job.communicate(timeout=60), (b"saved\nsaved\n", b""))
        self.assertEqual(job.returncode, 0)

    def test_an_ending_signal_gives_its_status_and_blames_no_rank(self):
        for number in (signal.SIGINT, signal.SIGTERM):
            job = self.start("-n", 2, CONDUCT, "hang")
            self.read_until(job, b"ready\n", 2)
            job.send_signal(number)
            self.assertIn(b"the launcher was sent signal", job.communicate(timeout=60)[1])
            self.assertEqual(job.returncode, 128 + number)

    def interrupt(self, job):
        job.send_signal(signal.SIGINT)
        report = job.communicate(timeout=60)[1].decode()
        self.assertRegex(report, r"failed: the launcher was sent signal 2 .*\[interrupted\]")
        return report

    def test_a_rank_that_answers_the_signal_with_a_status_sets_it_and_is_not_blamed(self):
        job = self.start_ready("trap 'echo no room to save >&2; exit 9' INT")
        self.assertRegex(self.interrupt(job), "rank . then exited with status 9\n *stderr: no room to save")
        self.assertEqual(job.returncode, 9)

    @needs_plain_build
    def test_a_rank_that_answers_the_signal_with_mpi_abort_is_not_blamed(self):
        job = self.start("-n", 2, CRASHES, "catch_endings", "all")
        self.read_until(job, b"ready\n", 2)
        self.assertRegex(self.interrupt(job), "rank . then caught signal 2 .* called MPI_Abort")
        self.assertEqual(job.returncode, 1)

    def test_ranks_that_ignore_the_signal_are_killed(self):
        job = self.start_ready("trap '' TERM", "--kill-after", 0.1)
        job.terminate()
        self.assertEqual((job.wait(60), self.processes()), (143, {}))

    def test_nohup_keeps_the_job_through_a_hangup(self):
        job = self.start_ready("trap 'echo alive' USR1", "--kill-after", 0, prefix=["nohup"])
        job.send_signal(signal.SIGHUP)
        job.send_signal(signal.SIGUSR1)
        self.read_until(job, b"alive\n", 2)

    def test_the_whole_job_is_suspended_and_resumed(self):
        job = self.start("-n", 2, CONDUCT, "hang")
        self.read_until(job, b"ready\n", 2)
        pids = [pid for pid, name in self.processes().items() if name != "keel-agent"]
        job.send_signal(signal.SIGTSTP)
        self.eventually(lambda: [state_of(pid) for pid in pids] == ["T"] * 3)
        job.send_signal(signal.SIGCONT)
        self.eventually(lambda: "T" not in map(state_of, pids))


class NothingIsLeft(JobTest):
    def start_littering(self):
        job = self.start("-n", 2, "sh", "-c", LITTER + '"$0" hang', CONDUCT, start_new_session=True)
        self.read_until(job, b"ready\n", 2)
        self.eventually(lambda: list(self.processes().values()).count("sleep") == 4)
        return job

    def test_after_success_and_after_failure(self):
        for last_command, status in [('"$0" hello', 0), ('"$0" abort 7', 7)]:
            result = keel_run("-n", 2, "sh", "-c", LITTER + last_command, CONDUCT, cwd=self.folder,
                              env={**self.mark, "TMPDIR": str(self.folder), "HOME": str(self.folder)})
            self.assertEqual((result.returncode, self.processes()), (status, {}))
            self.assertEqual(list(self.folder.iterdir()), [])

    def test_after_sigkill_of_the_launchers_whole_group(self):
        job = self.start_littering()
        os.killpg(job.pid, signal.SIGKILL)
        self.eventually(lambda: not self.processes())

    def test_after_sigkill_of_the_agent(self):
        job = self.start_littering()
        agent, = [pid for pid, name in self.processes().items() if name == "keel-agent"]
        os.kill(agent, signal.SIGKILL)
        self.assertIn(b"[agent-lost]", job.communicate(timeout=60)[1])
        self.assertEqual((job.returncode, self.processes()), (137, {}))
