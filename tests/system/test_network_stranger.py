"""A packet without the job's key is dropped and counted, and the job goes on."""

import os
import re
from pathlib import Path

from harness import KEEL, TREE, program, run
from jobs import JobTest
from networks import counters, on_network

LISTENING = "0A"


def listening_port(pid):
    own = {os.readlink(entry) for entry in Path(f"/proc/{pid}/fd").iterdir()}
    sockets = [line.split() for line in Path(f"/proc/{pid}/net/tcp").read_text().splitlines()[1:]]
    [address] = [row[1] for row in sockets if row[3] == LISTENING and f"socket:[{row[9]}]" in own]
    return int(address.partition(":")[2], 16)


class Stranger(JobTest):
    def test_packets_too_short_for_a_key_or_with_a_wrong_one_are_dropped(self):
        provider = re.search(r"provider (\w+)", run(*on_network("ofi"), KEEL, "info").stdout)[1]
        job = self.start("-n", 2, program("vigil"), prefix=on_network("ofi"))
        port = listening_port(int(self.read_until(job, b"\n")))
        sent = run(TREE / "tests" / "fabric" / "stranger", provider, port, 3, 24, 5000)
        self.assertEqual(sent.returncode, 0, sent.stderr)
        report = job.communicate(timeout=60)[1].decode()
        self.assertEqual(job.returncode, 0, report)
        self.assertEqual([rank["foreign_packets"] for rank in counters(report)], [0, 3])
