"""Calls whose first frames are lost, as they are in a short partition. Each test needs a fresh cluster."""

from cluster.common import CHAIN, HOSTS, ClusterTest
from harness import KEEL, program, run

TWO = ["-w", "nid0001,nid0002", "--ppn", 1]


class LosingFrames(ClusterTest):
    allocation = []

    def on_switch(self, *words):
        return run("nsenter", "--net=/run/cluster/switch", "/usr/sbin/nft", *words, check=True).stdout

    def lose(self, count, frames):
        self.on_switch(f"""table bridge lossy {{ chain forward {{ type filter hook forward priority 0;
                           {frames} numgen inc mod 1000000 < {count} counter drop; }}; }}""")
        self.addCleanup(lambda: self.assertIn(f"packets {count} ", self.on_switch("list table bridge lossy")))

    def lose_a_search(self, seeker, sought):
        """The kernel asks three times for a host's card, and then says that there is no route."""
        self.lose(3, f"iifname {seeker} oifname {sought} arp daddr ip 10.77.0.{HOSTS.index(sought) + 2}")


class OverSsh(LosingFrames):
    def test_a_login_that_finds_no_route_is_repeated(self):
        self.lose_a_search("login", "nid0002")
        self.assert_prints(self.launch(*TWO, "hostname"), HOSTS[:2])

    def test_a_roll_call_that_finds_no_route_blames_no_host(self):
        self.lose_a_search("login", "nid0002")
        self.assert_prints(self.launch("-w", ",".join(HOSTS), "-N", 2, "--ppn", 1, "hostname"), HOSTS[:2])
        self.assertEqual(self.remembered(), {})

    def test_a_call_to_another_job_that_finds_no_route_is_repeated(self):
        self.lose_a_search("nid0002", "nid0001")
        server = self.start("-w", "nid0001", "-n", 1, program("partner"), "converse")
        port = self.read_until(server, b"\n").decode().strip()
        self.assert_prints(self.launch("-w", "nid0002", "-n", 1, program("partner"), "converse", port), ["done"])
        self.assertEqual(server.communicate(timeout=60)[0], b"done\n")

    def test_a_heartbeat_outlasts_the_repeats_of_its_greeting(self):
        """They take 3 s or more, and a silent host would be given up in 2."""
        self.lose(5, "iifname nid0002 tcp sport != 22 tcp flags psh")
        self.assert_prints(self.launch(*TWO, "sleep", 5, env={"KEEL_SILENCE_SECONDS": "4"}), [])


class UnderSlurm(LosingFrames):
    allocation = ["salloc", "-Q", "-N2"]

    def test_a_call_to_a_relay_that_finds_no_route_is_repeated(self):
        self.lose_a_search("nid0001", "nid0002")
        done = run(*self.allocation, KEEL, "run", *TWO, "hostname", env={**self.mark, **CHAIN})
        self.assert_prints(done, HOSTS[:2])
