"""Calls whose first frames are lost, as they are in a short partition. Each test needs a fresh cluster."""

from pathlib import Path

from cluster.common import CHAIN, HOSTS, ClusterTest
from harness import KEEL, program, run

TWO = ["-w", "nid0001,nid0002", "--ppn", 1]
GREETING = "iifname nid0002 tcp sport != 22 tcp flags psh"


class LosingFrames(ClusterTest):
    allocation = []

    def on_switch(self, *words):
        return run("nsenter", "--net=/run/cluster/switch", "/usr/sbin/nft", *words, check=True).stdout

    def lose(self, count, frames):
        self.on_switch(f"""table bridge lossy {{ chain forward {{ type filter hook forward priority 0;
                           {frames} numgen inc mod 1000000 < {count} counter drop; }}; }}""")
        self.addCleanup(self.assert_has_lost, count)

    def assert_has_lost(self, count):
        self.assertIn(f"packets {count} ", self.on_switch("list table bridge lossy"))

    def lose_a_search(self, seeker, sought):
        """ARP asks three times, and then there is no route to the host."""
        self.lose(3, f"iifname {seeker} oifname {sought} arp daddr ip 10.77.0.{HOSTS.index(sought) + 2}")


class OverSsh(LosingFrames):
    def test_a_login_that_finds_no_route_is_repeated(self):
        self.lose_a_search("login", "nid0002")
        self.assert_prints(self.launch(*TWO, "hostname"), HOSTS[:2])

    def test_a_login_is_repeated_though_the_hosts_other_address_is_out_of_reach(self):
        hosts = self.file("hosts", Path("/etc/hosts").read_text() + "fd00::3 nid0002\n")
        run("mount", "--bind", hosts, "/etc/hosts", check=True)
        self.test_a_login_that_finds_no_route_is_repeated()

    def test_a_roll_call_that_finds_no_route_blames_no_host(self):
        self.lose_a_search("login", "nid0002")
        self.assert_prints(self.launch("-w", ",".join(HOSTS), "-N", 2, "--ppn", 1, "hostname"), HOSTS[:2])
        self.assertEqual(self.remembered(), {})

    def test_a_call_to_another_job_that_finds_no_route_is_repeated(self):
        self.lose_a_search("nid0002", "nid0001")
        server = self.start("-w", "nid0001", "-n", 1, program("partner"), "converse")
        port = self.read_until(server, b"\n").decode().strip()
        client = self.launch("-w", "nid0002", "-n", 1, program("partner"), "converse", port)
        self.assert_prints(client, ["done"])
        self.assertEqual(server.communicate(timeout=60)[0], b"done\n")

    def test_a_heartbeat_outlasts_the_repeats_of_its_greeting(self):
        """They take 3 s or more, and a silent host would be given up in 2."""
        self.lose(5, GREETING)
        self.assert_prints(self.launch(*TWO, "sleep", 5, env={"KEEL_SILENCE_SECONDS": "4"}), [])

    def test_no_rank_that_may_have_survivors_starts_before_the_heartbeats(self):
        self.lose(4, GREETING)
        job = self.start("--survive", *TWO, "echo", "ready")
        self.read_until(job, b"ready")
        self.assert_has_lost(4)
        self.assertEqual((job.communicate(timeout=60)[1], job.returncode), (b"", 0))


class UnderSlurm(LosingFrames):
    allocation = ["salloc", "-Q", "-N2"]

    def test_a_call_to_a_relay_that_finds_no_route_is_repeated(self):
        self.lose_a_search("nid0001", "nid0002")
        done = run(*self.allocation, KEEL, "run", *TWO, "hostname", env={**self.mark, **CHAIN})
        self.assert_prints(done, HOSTS[:2])
