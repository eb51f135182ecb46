"""`keel check`, here and on clusters in which a host is faulty."""

import json
import os
import shutil
import socket
import tempfile
import unittest
from pathlib import Path

from harness import KEEL, TREE, new_history, on_cluster, quoted, run
from jobs import needs_plain_build

HOSTS = "-w 'nid[0001-0004]'"
CHECK_RUNS = int(os.environ.get("CHECK_RUNS", 3))
slow = unittest.skipUnless("CHECK_RUNS" in os.environ, "it waits for timeouts; CHECK_RUNS asks for it")


def faults(answer):
    """The causes that make each node bad."""
    found = {node["node"]: [finding["cause"] for finding in node["findings"] if finding["severity"] == "bad"]
             for node in answer["nodes"]}
    return {name: causes for name, causes in found.items() if causes}


def statuses(answer):
    return [node["status"] for node in answer["nodes"]]


def incidents(history):
    nodes = json.loads(run(KEEL, "nodes", "--json", env=history).stdout)["nodes"]
    return {node["node"]: [(each["source"], each["cause"]) for each in node["incidents"]] for node in nodes}


class OnThisNode(unittest.TestCase):
    def test_it_is_measured_and_nothing_is_left_behind(self):
        with tempfile.TemporaryDirectory() as folder:
            done = run(KEEL, "check", "--json", cwd=folder, env={"TMPDIR": folder})
            self.assertEqual((done.returncode, done.stderr, os.listdir(folder)), (0, "", []))
        [node] = json.loads(done.stdout)["nodes"]
        self.assertEqual((node["node"], node["status"]), (socket.gethostname(), "healthy"))
        measured = node["measurements"]
        self.assertEqual(measured["usable_cpus"], len(os.sched_getaffinity(0)))
        self.assertEqual(measured["memory_bytes"], os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGESIZE"))
        for name in "monotonic_step_ns", "slowest_cpu_multiplications_per_s", "memory_bytes_per_s":
            self.assertGreater(measured[name], 0)

    def test_the_users_own_set_up_is_a_warning(self):
        done = run("bash", "-c", f"ulimit -n 500; {quoted(KEEL)} check", env={"TMPDIR": "/no/folder"})
        self.assertEqual(done.returncode, 0)
        self.assertIn("warning: a process may have at most 500 descriptors (normal: 4096 or more)",
                      done.stdout)
        self.assertIn("warning: cannot write in the temporary directory: No such file", done.stdout)

    def test_mistakes_are_named(self):
        for words, complaint in [(["-n", "4"], "does not take '-n'"), (["a"], "name hosts with -w"),
                                 (["-w"], "must be followed"), (["-w", "a[2-"], "a[2-"),
                                 (["--json", "--list-bad"], "cannot be combined"),
                                 (["-N", "2"], "has only 1"), (["--launcher", "lsf"], "takes ssh")]:
            with self.subTest(words):
                done = run(KEEL, "check", *words)
                self.assertEqual((done.returncode, done.stdout), (2, ""))
                self.assertIn(complaint, done.stderr)


class OnACluster(unittest.TestCase):
    def setUp(self):
        self.history = new_history()

    def sabotaged(self, **commands):
        """The `keel` of a tree whose examiner first runs a shell command on some hosts."""
        tree = Path(tempfile.mkdtemp())
        self.addCleanup(shutil.rmtree, tree)
        shutil.copytree(TREE / "lib", tree / "lib", copy_function=os.symlink)
        (tree / "bin").mkdir()
        shutil.copy(KEEL, tree / "bin")
        examiner = tree / "lib/keel/examiner"
        examiner.unlink()
        cases = "".join(f"{host}) {command} ;;\n" for host, command in commands.items())
        examiner.write_text(f'#!/bin/bash\ncase $(uname -n) in\n{cases}esac\n'
                            f'exec {quoted(TREE / "lib/keel/examiner")} "$@"\n')
        examiner.chmod(0o755)
        return quoted(tree / "bin/keel")

    def check(self, script, status, **options):
        done = on_cluster(script, env=self.history, **options)
        self.assertEqual(done.returncode, status, done.stdout + done.stderr)
        return json.loads(done.stdout)

    @needs_plain_build
    def test_a_coarse_clock_is_named_alone_and_counts_once_for_each_check(self):
        done = on_cluster(f"keel check {HOSTS} || echo status $?; salloc -Q -N4 keel check --list-bad",
                          slurm=True, bad_clock="nid0003", env=self.history)
        lines = [line for line in done.stdout.splitlines() if ": warning: " not in line]
        self.assertRegex(lines[0], r"^nid0003: bad: .* of 10 us \(normal: under 2 us\).*\[bad-node-timer\]")
        self.assertEqual(lines[1:], ["nid[0001-0002,0004]: healthy",
                                     "1 of 4 nodes bad; submit with `sbatch -x nid0003`", "status 1",
                                     "nid0003"])
        self.assertEqual(done.returncode, 1)
        self.assertEqual(incidents(self.history), {"nid0003": [("check", "bad-node-timer")] * 2})

    def test_no_node_is_bad_beside_a_cpu_hog(self):
        done = on_cluster(f"yes >/dev/null & for i in $(seq {CHECK_RUNS}); do keel check {HOSTS}; done",
                          env=self.history, timeout=60 + 10 * CHECK_RUNS)
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr)
        self.assertEqual(done.stdout.count("nid[0001-0004]: healthy\n"), CHECK_RUNS)
        self.assertEqual(incidents(self.history), {})

    def test_hosts_that_are_unknown_or_crash_or_differ_are_findings_and_the_rest_are_checked(self):
        keel = self.sabotaged(nid0001="kill -KILL $$", nid0003="export TMPDIR=/no/such/folder")
        answer = self.check(f"{keel} check --json -w 'nid[0001-0004],mistyped'", 1)
        self.assertEqual(faults(answer), {"nid0001": ["examiner-failed"], "nid0003": ["tmpdir-unusable"],
                                          "mistyped": ["hostname-unresolved"]})
        self.assertEqual(statuses(answer), ["bad", "healthy", "bad", "healthy", "bad"])
        links = {(node["node"], link["partner"], link["state"])
                 for node in answer["nodes"] for link in node["links"]}
        self.assertEqual(links, {("nid0002", "nid0003", "works"), ("nid0003", "nid0004", "works"),
                                 ("nid0004", "nid0002", "works")})
        self.assertEqual(list(incidents(self.history)), ["nid0001", "nid0003"])

    def test_an_examiner_that_fails_everywhere_blames_no_node(self):
        keel = self.sabotaged(nid0001="exit 9", nid0002="exit 9")
        answer = self.check(f"{keel} check --json -w nid0001,nid0002", 3, hosts=2)
        self.assertEqual((statuses(answer), incidents(self.history)), (["unchecked"] * 2, {}))

    @slow
    def test_nor_does_it_when_there_are_more_nodes_than_tries(self):
        names = [f"nid{number:04}" for number in range(1, 21)]
        keel = self.sabotaged(**dict.fromkeys(names, "exit 9"))
        answer = self.check(f"{keel} check --json -w {','.join(names)}", 3, hosts=len(names))
        self.assertEqual((statuses(answer), incidents(self.history)), (["unchecked"] * len(names), {}))

    @slow
    def test_examiners_that_all_stall_blame_no_node(self):
        stall = "echo exam $PMI_RANK stage 1; exec sleep 600"
        keel = self.sabotaged(nid0001=stall, nid0002=stall)
        answer = self.check(f"{keel} check --json -w nid0001,nid0002", 3, hosts=2)
        self.assertEqual((statuses(answer), incidents(self.history)), (["unchecked"] * 2, {}))

    def test_a_host_that_hangs_is_named(self):
        answer = self.check(f"{self.sabotaged(nid0002='kill -STOP $$')} check --json -N 3 {HOSTS}", 1)
        self.assertEqual(faults(answer), {"nid0002": ["node-failure"]})
        self.assertEqual(statuses(answer), ["healthy", "bad", "healthy"])

    @slow
    def test_hosts_that_are_cut_off_before_or_during_the_check_are_named(self):
        with tempfile.NamedTemporaryFile() as sign:
            keel = self.sabotaged(nid0004=f"echo >{sign.name}; sleep 60")
            answer = self.check(f"""cluster-cut nid0001
                                    (until [[ -s {sign.name} ]]; do sleep 0.1; done; cluster-kill nid0004) &
                                    salloc -Q -N4 {keel} check --json""", 1, slurm=True)
        self.assertEqual(faults(answer), {"nid0001": ["node-failure"], "nid0004": ["node-failure"]})
        self.assertEqual(statuses(answer), ["bad", "healthy", "healthy", "bad"])

    @slow
    @unittest.skipUnless(os.geteuid() == 0, "it sets a firewall rule after a login")
    def test_a_host_that_drops_the_messages_of_its_partners_is_blamed_alone(self):
        rule = ("table ip wall { chain input { type filter hook input priority 0; "
                "ip saddr 10.77.0.2-10.77.0.5 drop; }; }")
        answer = self.check(f"ssh nid0002 /usr/sbin/nft -f - <<<'{rule}'; keel check --json {HOSTS}", 1)
        self.assertEqual(faults(answer), {"nid0002": ["network-failure"]})
