"""A deadlock ends the job with its cycle, and a job that only looks like one is left alone.

The jobs mostly sleep, so all of them run side by side. HANG_SECONDS=60 makes the healthy ones wait a minute.
"""

import os
import subprocess
import sys
import unittest
from concurrent.futures import ThreadPoolExecutor

from hanging import HANGS, at
from harness import on_cluster, quoted
from jobs import JobTest, keel_run

# A proof takes under two seconds on one node, and three on several.
SECONDS = int(os.environ.get("HANG_SECONDS", "4"))
LIMIT = SECONDS + 90

NETWORK = {"KEEL_TRANSPORTS": "ofi"}
IMPATIENT = {"KEEL_JOB_SUSPECT_SECONDS": "1"}

JOBS = {
    "pair": (4, "pair", {}),
    "pair-beside-work": (4, "pair-beside-work", {}),
    "pair-beside-work on a network": (3, "pair-beside-work", NETWORK),
    "pair-under-watchdog": (2, "pair-under-watchdog", {}),
    "ring": (12, "ring", {}),
    "synchronous": (3, "synchronous", {}),
    "wait-for-all": (3, "wait-for-all", {}),
    "wildcards": (3, "wildcards", {}),
    "wrong-tag": (2, "wrong-tag", {}),
    "wrong-communicator": (2, "wrong-communicator", {}),
    "two-roots": (2, "two-roots", {}),
    "barrier-against-receive": (4, "barrier-against-receive", {}),
    "computing": (64, "computing", {}),
    "sleeping": (4, "sleeping", IMPATIENT),
    "stopped-with-message": (3, "stopped-with-message", {}),
    "stopped-with-message on a network": (3, "stopped-with-message", NETWORK),
    "late-thread": (2, "late-thread", {}),
    "late-thread, suspected": (2, "late-thread", IMPATIENT),
    "timer": (2, "timer", {}),
    "background": (4, "background", {}),
    "revoked-late": (3, "revoked-late", {}),
    "head-to-head": (2, "head-to-head", {"KEEL_UNEXPECTED_BYTES": "64K"}),
}

SCRIPTS = {
    "pair on four hosts": f"keel run -n 4 -w 'nid[0001-0004]' {quoted(HANGS)} pair",
    "partition": f"""
        coproc keel run -n 2 -w 'nid[0001-0002]' {quoted(HANGS)} message-on-input
        job=$COPROC_PID
        exec 3<&"${{COPROC[0]}}" 4>&"${{COPROC[1]}}"
        read -r <&3
        cluster-cut nid0002
        echo >&4
        sleep 3
        cluster-heal nid0002
        cat <&3
        wait $job""",
}

results = {}


def setUpModule():
    hog = subprocess.Popen([sys.executable, "-c", "while True: pass"])
    try:
        with ThreadPoolExecutor(len(JOBS) + len(SCRIPTS)) as pool:
            for name, (size, mode, env) in JOBS.items():
                results[name] = pool.submit(keel_run, "-n", size, HANGS, mode, SECONDS,
                                            env=env, timeout=LIMIT)
            for name, script in SCRIPTS.items():
                results[name] = pool.submit(on_cluster, script)
    finally:
        hog.kill()
        hog.wait()


class Deadlocks(JobTest):
    def assert_ends(self, name, *fragments, cause="deadlock"):
        self.assert_fails(results[name].result(), 1, f"[{cause}]", *fragments)

    def test_a_cycle_is_shown_with_its_lines(self):
        cycle = [f"rank {rank} waits in MPI_Recv {at('RECEIVE')} for a message from rank {1 - rank} "
                 "with tag 5 on MPI_COMM_WORLD" for rank in (0, 1)]
        for name in "pair", "pair on four hosts":
            with self.subTest(name):
                self.assert_ends(name, *cycle, "ranks 2-3 were waiting in MPI_Finalize")

    def test_it_is_found_while_other_ranks_go_on(self):
        self.assert_ends("pair-beside-work", "ranks 2-3 were running")
        self.assert_ends("pair-beside-work on a network", "rank 2 was running")

    def test_an_alarm_that_would_only_kill_is_no_reason_to_wait(self):
        self.assert_ends("pair-under-watchdog")

    def test_a_long_cycle_is_abridged(self):
        self.assert_ends("ring", "one of 12 ranks", "through 7 more ranks", "rank 11 waits in MPI_Recv")

    def test_synchronous_sends(self):
        self.assert_ends("synchronous",
                         f"rank 2 waits in MPI_Ssend {at('SSEND')} to send to rank 0 with tag 5")

    def test_several_requests(self):
        self.assert_ends("wait-for-all", f"MPI_Waitall {at('WAITALL')}", "1 of 2 operations")

    def test_wildcards(self):
        self.assert_ends("wildcards", "MPI_Probe", "from any rank with any tag")

    def test_a_message_with_another_tag_is_pointed_out(self):
        self.assert_ends("wrong-tag", "waits for rank 1, which is in MPI_Finalize",
                         "near miss: rank 0 has an unreceived message from rank 1 with tag 6, not 5")

    def test_so_is_one_on_another_communicator_whose_name_cannot_steer_the_terminal(self):
        self.assert_ends("wrong-communicator", "with tag 5, but on another communicator, halo?[2J")

    def test_ranks_that_disagree_on_a_root(self):
        self.assert_ends("two-roots", "MPI_Bcast with root 1 where rank 1 called MPI_Bcast with root 0",
                         at("BCAST"), cause="collective-mismatch")

    def test_a_collective_that_waits_for_a_receive_is_no_mismatch(self):
        self.assert_ends("barrier-against-receive", at("RECEIVE"), f"MPI_Barrier {at('BARRIER')}")


class HealthyJobs(JobTest):
    def test_waits_that_will_end_are_left_alone(self):
        for name in ("computing", "sleeping", "stopped-with-message", "stopped-with-message on a network",
                     "late-thread", "background", "revoked-late", "partition"):
            with self.subTest(name):
                self.assert_prints(results[name].result(), ["done"])

    def test_a_cycle_that_more_budget_resolves_is_resolved(self):
        result = results["head-to-head"].result()
        self.assertEqual((result.returncode, result.stdout), (0, "done\n"), result.stderr)
        self.assertIn("now buffers more", result.stderr)

    def test_a_timer_with_a_handler_gets_its_turn(self):
        result = results["timer"].result()
        self.assertEqual(result.returncode, 14, result.stderr)

    def test_a_suspicion_is_voiced_once_and_the_job_goes_on(self):
        result = results["late-thread, suspected"].result()
        self.assertEqual((result.returncode, result.stdout), (0, "done\n"), result.stderr)
        self.assertEqual(result.stderr.count("[suspected-deadlock]"), 1, result.stderr)
        self.assertIn("rank 0 has other threads", result.stderr)


class JobsLeftStanding(JobTest):
    def assert_reports_and_stands(self, mode, variable, *fragments):
        job = self.start("-n", 2, HANGS, mode, prefix=("env", variable), stderr=subprocess.STDOUT)
        seen = self.read_until(job, b"try:").decode()
        for fragment in fragments:
            self.assertIn(fragment, seen)
        self.assertEqual(list(self.processes().values()).count("hangs"), 2)

    def test_one_setting_turns_the_ending_off(self):
        self.assert_reports_and_stands("pair", "KEEL_DEADLOCK=report", "[deadlock]", "goes on", at("RECEIVE"))

    def test_ranks_that_poll_are_only_suspected(self):
        self.assert_reports_and_stands("polling-pair", "KEEL_JOB_SUSPECT_SECONDS=1", "[suspected-deadlock]",
                                       f"polls in MPI_Iprobe {at('IPROBE')}")


if __name__ == "__main__":
    unittest.main()
