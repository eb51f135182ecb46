"""Callers at the fabric's port who lack the job's key get nothing, and the job goes on."""

import random
import re
import socket
from contextlib import suppress

from harness import KEEL, SEED, TREE, program, run
from jobs import JobTest
from networks import counters, on_network
from sockets import loopback_ports


class Stranger(JobTest):
    def start_waiting(self, network):
        job = self.start("-n", 2, program("vigil"), prefix=on_network(network))
        ports = loopback_ports(int(self.read_until(job, b"\n")))
        self.assertTrue(ports)
        return job, ports

    def finish(self, job):
        report = job.communicate(timeout=60)[1].decode()
        self.assertEqual(job.returncode, 0, report)
        return [rank["foreign_packets"] for rank in counters(report)]

    def call_by_libfabric(self, port, *words):
        provider = re.search(r"provider (\w+)", run(*on_network("ofi"), KEEL, "info").stdout)[1]
        done = run(TREE / "tests" / "fabric" / "stranger", provider, port, *words)
        self.assertEqual(done.returncode, 0, done.stderr)
        return done.stdout.split()

    def test_packets_too_short_for_a_key_or_with_a_wrong_one_are_dropped(self):
        job, [port] = self.start_waiting("ofi")
        self.call_by_libfabric(port, "send", 3, 24, 5000)
        self.assertEqual(self.finish(job), [0, 3])

    def test_a_window_cannot_be_found_by_counting(self):
        job, [port] = self.start_waiting("ofi")
        keys = [*range(10), *range(100, 130)]
        self.assertEqual(self.call_by_libfabric(port, "read", *keys), ["refused"] * len(keys))
        self.finish(job)

    def test_a_port_scan_and_callers_that_never_speak_harm_nothing(self):
        noise = random.Random(SEED).randbytes(1000)
        for network in "ofi", "ucx":
            with self.subTest(network):
                job, ports = self.start_waiting(network)
                for port in ports:
                    for words in b"", b"x", b"GET / HTTP/1.0\r\n\r\n", bytes(1000), noise:
                        staying, leaving = (socket.create_connection(("127.0.0.1", port)) for _ in range(2))
                        self.addCleanup(staying.close)
                        with leaving, suppress(ConnectionError):
                            staying.sendall(words)
                            leaving.sendall(words)
                self.finish(job)
