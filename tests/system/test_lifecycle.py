"""Starting or ending MPI out of order ends the job, and the report says what was wrong."""

import unittest
from concurrent.futures import ThreadPoolExecutor

from harness import KEEL, program, run


class Lifecycle(unittest.TestCase):
    def assert_last_step_fails(self, steps, words):
        for abi in "mpich", "standard":
            with self.subTest(abi=abi):
                result = run(KEEL, "run", "-n", 1, program("lifecycle", abi), *steps)
                self.assertNotEqual(result.returncode, 0)
                self.assertEqual(result.stdout.split(), steps[:-1])
                self.assertIn(words, result.stderr)

    def test_second_init(self):
        self.assert_last_step_fails(["init", "init"], "already initialized")

    def test_init_after_finalize(self):
        self.assert_last_step_fails(["init", "finalize", "init"], "again after MPI_Finalize")

    def test_finalize_without_init(self):
        self.assert_last_step_fails(["finalize"], "before MPI_Init")

    def test_second_finalize(self):
        self.assert_last_step_fails(["init", "finalize", "finalize"], "after MPI_Finalize")

    def test_abort_works_before_init_and_after_finalize(self):
        self.assert_last_step_fails(["abort"], "[app-abort]")
        self.assert_last_step_fails(["init", "finalize", "abort"], "[app-abort]")

    def test_abort_on_self_ends_the_ranks_that_wait(self):
        start = [program("lifecycle"), "init"]
        result = run(KEEL, "run", "-n", 2, *start, "barrier", ":", "-n", 1, *start, "abort")
        self.assertEqual(result.returncode, 7)
        self.assertEqual(result.stderr.count("[app-abort]"), 1)
        self.assertIn("rank 2", result.stderr)

    def test_sessions_do_not_bring_the_world_model(self):
        self.assert_last_step_fails(["open", "barrier"], "only between MPI_Init and MPI_Finalize")
        self.assert_last_step_fails(["open", "finalize"], "before MPI_Init")
        self.assert_last_step_fails(["open", "init", "finalize", "finalize"], "after MPI_Finalize")
        self.assert_last_step_fails(["open", "close", "meet"], "after the last MPI_Session_finalize")


SESSION = "open meet close"
NETWORK = {"KEEL_TRANSPORTS": "ofi"}


def run_pair(first, second, env=None, flags=(), wrapper=()):
    ranks = [["-n", 1, *wrapper, program("lifecycle"), *steps.split()] for steps in (first, second)]
    return run(KEEL, "run", *flags, *ranks[0], ":", *ranks[1], env=env)


class Sessions(unittest.TestCase):
    """The jobs mostly sleep, so they run side by side."""

    @classmethod
    def setUpClass(cls):
        with ThreadPoolExecutor(4) as pool:
            cls.resting = [pool.submit(run_pair, f"{before} {SESSION}", f"{before} outlast-a-proof {SESSION}")
                           for before in (SESSION, "init finalize")]
            cls.resting.append(pool.submit(run_pair, "init open finalize meet close",
                                           f"init finalize outlast-a-proof {SESSION}"))
            cls.deserted = [pool.submit(run_pair, f"{SESSION} {SESSION}", SESSION, env)
                            for env in (None, NETWORK)]

    def test_a_rank_between_two_uses_of_mpi_is_waited_for(self):
        for job in self.resting:
            self.assertEqual((job.result().returncode, job.result().stderr), (0, ""))

    def test_waiting_for_a_rank_that_has_exited_is_a_deadlock(self):
        for job in self.deserted:
            self.assertIn("[deadlock]", job.result().stderr)

    def test_a_rank_that_fails_between_sessions_waits_for_nobody(self):
        result = run_pair(f"{SESSION} {SESSION}", f"{SESSION} fail", NETWORK)
        self.assertEqual(result.returncode, 3)

    def test_only_on_a_network_must_a_rank_run_its_exit_handlers(self):
        result = run_pair(SESSION, f"{SESSION} vanish")
        self.assertEqual((result.returncode, result.stderr), (0, ""))
        self.assertIn("without taking leave", run_pair(SESSION, f"{SESSION} vanish", NETWORK).stderr)
        self.assertIn("[deadlock]", run_pair(f"{SESSION} {SESSION}", f"{SESSION} vanish").stderr)

    def test_a_rank_that_skips_its_exit_handlers_can_be_survived(self):
        result = run_pair(SESSION, f"{SESSION} vanish", NETWORK, flags=["--survive"])
        self.assertEqual(result.returncode, 0, result.stderr)
        self.assertIn("going on without it", result.stderr)

    def test_a_failure_that_a_wrapper_hides_is_not_taken_for_status_0(self):
        result = run_pair(SESSION, f"{SESSION} fail", NETWORK, wrapper=["sh", "-c", '"$@"; true', "sh"])
        self.assertIn("ended under its wrapper", result.stderr)

    def test_a_session_left_open_is_reported(self):
        self.assertIn("[exit-without-finalize]", run_pair(SESSION, "open meet").stderr)
