"""Separate jobs connect through ports, and outlive each other."""

import os
import socket
import subprocess
import time

from harness import KEEL, on_cluster, program, quoted, run
from jobs import JobTest, keel_run
from networks import on_network

PARTNER = program("partner")


def with_check(text):
    """A well-formed name: the last field is the low half of the FNV-1a of the rest."""
    digest = 0xcbf29ce484222325
    for byte in text.encode():
        digest = (digest ^ byte) * 0x100000001b3 % 2**64
    return f"{text}/{digest % 2**32:08x}"


class Connecting(JobTest):
    def serve(self, ranks, play, **options):
        server = self.start("-n", ranks, PARTNER, play, **options)
        return server, self.read_until(server, b"\n").decode().strip()

    def assert_done(self, *jobs):
        for job in jobs:
            output, report = job.communicate(timeout=60)
            self.assertEqual((job.returncode, output), (0, b"done\n"), report.decode())

    def test_two_jobs_talk_over_each_network(self):
        for network in ["ucx", "verbs"]:
            with self.subTest(network):
                server, port = self.serve(2, "converse", prefix=on_network(network))
                self.assert_done(self.start("-n", 1, PARTNER, "converse", port, prefix=on_network(network)),
                                 server)

    def test_jobs_that_met_through_a_third_talk(self):
        server, port = self.serve(2, "introduce", prefix=["env", "THREADS=1"])
        self.assert_done(self.start("-n", 2, PARTNER, "introduce", port),
                         self.start("-n", 1, PARTNER, "introduce", port), server)

    def test_two_jobs_share_a_window_and_a_file_though_only_one_survives_deaths(self):
        server, port = self.serve(2, "share", cwd=self.folder)
        self.assert_done(self.start("--survive", "-n", 2, PARTNER, "share", port, cwd=self.folder), server)

    def test_a_singleton_is_the_same_each_time_and_leaves_without_its_server(self):
        server, port = self.serve(2, "twice")
        self.assert_prints(run(PARTNER, "twice", port), ["done"])
        self.assert_done(server)

    def test_singletons_join_over_a_socket(self):
        jobs = []
        for end in socket.socketpair():
            with end:
                jobs.append(subprocess.Popen([PARTNER, "join"], stdin=end, stdout=subprocess.PIPE,
                                             stderr=subprocess.PIPE))
                self.addCleanup(jobs[-1].kill)
        for job in jobs:
            output, report = job.communicate(timeout=60)
            self.assertEqual((job.returncode, output.split()[-1]), (0, b"done"), report)

    def test_what_a_job_sent_outlasts_it_and_the_rest_fails(self):
        server, port = self.serve(2, "leave")
        self.assert_done(self.start("-n", 2, PARTNER, "leave", port), server)

    def test_the_ranks_of_a_session_leave_one_by_one(self):
        server, port = self.serve(1, "session")
        self.assert_prints(keel_run("-n", 2, PARTNER, "session", port), [])
        self.assert_done(server)

    def test_the_report_names_the_job_that_has_ended(self):
        server, port = self.serve(1, "leave", prefix=["env", "FATAL=1"])
        self.assert_prints(run(PARTNER, "leave", port), ["done"])
        self.assertRegex(server.communicate(timeout=60)[1].decode(),
                         "rank 0 of the connected job on .* has called MPI_Finalize, in MPI_Recv")

    def test_a_server_outlives_a_killed_client(self):
        server, port = self.serve(2, "killed")
        client = self.start("-n", 2, PARTNER, "killed", port)
        self.read_until(client, b"met")
        self.read_until(server, b"met")
        self.eventually(lambda: "from a rank of another job" in run(KEEL, "status", server.pid).stdout)
        client.terminate()
        self.assert_done(self.start("-n", 1, PARTNER, "converse", port), server)

    def test_two_jobs_shrink_past_a_dead_rank(self):
        server, port = self.serve(2, "lose")
        client = self.start("--survive", "-n", 2, PARTNER, "lose", port)
        self.assert_done(server)
        self.assertEqual(client.communicate(timeout=60)[0], b"done\n")

    def test_strangers_are_turned_away_and_the_wait_is_no_deadlock(self):
        server, port = self.serve(2, "converse", prefix=["env", "KEEL_JOB_SUSPECT_SECONDS=1"])
        *start, number, secret, _ = port.split("/")
        silent = [socket.create_connection(("127.0.0.1", int(number)), timeout=30) for _ in range(150)]
        for stranger in silent:
            self.addCleanup(stranger.close)
        self.assertEqual(silent[0].recv(1), b"")
        silent[-1].sendall(os.urandom(32))
        self.assertEqual(silent[-1].recv(1), b"")
        forged = with_check("/".join([*start, number, secret[::-1]]))
        self.assert_fails(keel_run("-n", 2, PARTNER, "converse", forged), 1, "cannot connect to the port")

        self.eventually(lambda: "waiting in MPI_Comm_accept" in run(KEEL, "status", server.pid).stdout)
        time.sleep(1.5)
        self.assert_prints(keel_run("-n", 2, PARTNER, "converse", port), ["done"])
        self.assertEqual(server.communicate(timeout=60), (b"done\n", b""))

        stale = keel_run("-n", 2, PARTNER, "converse", port, timeout=20)
        self.assert_fails(stale, 1, "Connection refused", "has been closed")
        self.assertNotIn(secret, stale.stderr)

    def test_a_listener_without_the_countersign_is_told_nothing_but_the_password(self):
        _, port = self.serve(1, "converse")
        *start, _, secret, _ = port.split("/")
        with socket.create_server(("127.0.0.1", 0)) as impostor:
            impostor.settimeout(60)
            diverted = [*start[:-1], "127.0.0.1", str(impostor.getsockname()[1]), secret]
            client = self.start("-n", 1, PARTNER, "converse", with_check("/".join(diverted)))
            with impostor.accept()[0] as caller, caller.makefile("rb") as heard:
                caller.sendall(secret[32:-1].encode() + b"x")
                self.assertEqual(heard.read(), secret[:32].encode())
        self.assertIn(b"another program listens there", client.communicate(timeout=60)[1])

    def test_both_jobs_are_told_when_no_network_serves_them(self):
        server, port = self.serve(2, "converse")
        client = keel_run("-n", 1, PARTNER, "converse", port, env={"KEEL_TRANSPORTS": "shm"})
        self.assert_fails(client, 1, "jobs talk over a network", "KEEL_TRANSPORTS leaves it out")
        self.assertIn(b"[no-network-provider]", server.communicate(timeout=60)[1])

    def test_three_jobs_on_several_hosts_and_a_host_that_is_lost(self):
        done = on_cluster(f"""
            cd {quoted(self.folder)}
            partner={quoted(PARTNER)}
            await() {{ until grep -qs "$1" "$2"; do sleep 0.02; done; }}
            keel run -w nid0001 -n 2 $partner introduce > first & server=$!
            await keel first
            keel run -w nid0002,nid0003 -n 3 $partner introduce $(head -1 first) & client=$!
            keel run -w nid0001 -n 1 $partner introduce $(head -1 first)
            wait $client; wait $server

            export KEEL_SILENCE_SECONDS=4
            keel run -w nid0001 -n 1 $partner killed > second & server=$!
            await keel second
            keel run -w nid0002 -n 1 $partner killed $(head -1 second) > lost 2>&1 &
            await met second; await met lost
            cluster-kill nid0002
            keel run -w nid0003 -n 1 $partner converse $(head -1 second)
            wait $server""", hosts=3)
        self.assertEqual((done.returncode, done.stdout), (0, "done\n" * 3), done.stderr)
