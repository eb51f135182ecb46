"""`keel status` finds a job, and says what its ranks wait for."""

import json
import os
import re
import signal
import unittest
import uuid

from hanging import HANGS, at, line_of
from harness import KEEL, on_cluster, quoted, run
from jobs import JobTest, keel_run, state_of


def status(*words):
    return run(KEEL, "status", *words)


class Status(JobTest):
    def start_waiting(self, **options):
        """A job whose rank 0 reads its input, while rank 1 waits in a receive and the others in a barrier."""
        job = self.start("-n", 4, HANGS, "reading", **options)
        self.read_until(job, b"ready")
        settled = ("ranks 2-3 are waiting.* on MPI_COMM_WORLD.*\n"
                   "  rank 1 is waiting in MPI_Recv at .* on MPI_COMM_WORLD")
        self.eventually(lambda: re.search(settled, status(job.pid).stdout))
        return job

    def groups(self, job):
        (described,) = json.loads(status("--json", job.pid).stdout)["jobs"]
        return described["groups"]

    def test_ranks_are_grouped_and_the_job_is_not_disturbed(self):
        job = self.start_waiting()
        heading, *lines = status(job.pid).stdout.splitlines()
        self.assertRegex(heading, f"job {job.pid} on .*: hangs, 4 ranks on 1 node")
        self.assertRegex(lines[0], "rank 0 is running.*holding others up")
        self.assertIn(f"ranks 2-3 are waiting in MPI_Barrier {at('BARRIER')}", lines[1])
        self.assertIn(f"rank 1 is waiting in MPI_Recv {at('RECEIVE')} for a message from rank 0 with tag 5",
                      lines[2])
        self.assertEqual(job.communicate(b"\n", timeout=60), (b"done\n", b""))
        self.assertEqual(status(job.pid).returncode, 1)

    def test_json_has_the_same_facts(self):
        culprit, barrier, receive = self.groups(self.start_waiting())
        self.assertEqual((culprit["ranks"], culprit["holds_others_up"], culprit["wait"]),
                         ([[0, 0]], True, None))
        self.assertEqual((barrier["ranks"], barrier["state"], barrier["line"]),
                         ([[2, 3]], "waiting", line_of("BARRIER")))
        wanted = {"call": "MPI_Recv", "peer": 0, "tag": 5, "communicator": "MPI_COMM_WORLD",
                  "awaited": [[0, 0]]}
        self.assertEqual({key: receive["wait"][key] for key in wanted}, wanted)

    def test_a_stopped_rank_is_shown_as_such_and_stays_so(self):
        job = self.start_waiting()
        pid = max(pid for pid, name in self.processes().items() if name == "hangs")
        os.kill(pid, signal.SIGSTOP)
        self.eventually(lambda: any(group["state"] == "stopped" for group in self.groups(job)))
        self.assertEqual(state_of(pid), "T")

    def test_several_jobs_are_listed_and_one_is_chosen_by_the_schedulers_id(self):
        name = uuid.uuid4().hex
        jobs = [self.start_waiting(), self.start_waiting(prefix=("env", f"FLUX_JOB_ID={name}.server"))]
        listing = status().stdout
        for job in jobs:
            self.assertIn(f"job {job.pid} on", listing)
        self.assertNotIn("MPI_Recv", listing)
        self.assertRegex(status(name).stdout, f"^job {jobs[1].pid} on")

    def test_mistakes_are_explained(self):
        self.assert_fails(status("no-such-job"), 1, "no job 'no-such-job'", "srun --overlap")
        self.assert_fails(status("--jsno"), 2, "--json")

    def test_a_timeout_prints_the_same(self):
        self.assert_fails(keel_run("-n", 4, "--timeout", 2, HANGS, "sleeping", 600), 124, "holding others up",
                          f"ranks 2-3 were waiting in MPI_Barrier {at('BARRIER')}")

    def test_any_node_of_a_job_answers(self):
        result = on_cluster(f"""
            keel run -n 4 -w 'nid[0001-0004]' {quoted(HANGS)} sleeping 600 &
            until ssh nid0003 {quoted(KEEL)} status 2>&1 | grep 'ranks 2-3 .*WORLD'; do sleep 0.2; done
            keel status
            kill $!""")
        self.assertEqual(result.stdout.count("ranks 2-3 are waiting in MPI_Barrier"), 2, result)
        self.assertIn("4 ranks on 4 nodes", result.stdout)


if __name__ == "__main__":
    unittest.main()
