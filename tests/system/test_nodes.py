"""`keel nodes` over files in the manual's format, and what jobs on this machine add to them."""

import json
import os
import re
import socket
import time
import uuid
from pathlib import Path

from harness import KEEL, SOURCE, program, run
from jobs import JobTest, keel_run

DAY = 24 * 60 * 60
FIXTURE, = (SOURCE / "tests" / "fixtures" / "history-1" / "incidents").iterdir()
HERE = socket.gethostname().partition(".")[0]


class HistoryTest(JobTest):
    def setUp(self):
        super().setUp()
        self.incidents = Path(self.history["KEEL_STATE_DIR"], "incidents")

    def put(self, name, text, days_old=0):
        self.incidents.mkdir(parents=True, exist_ok=True)
        path = self.incidents / name
        path.write_bytes(text.encode())
        os.utime(path, (time.time() - days_old * DAY,) * 2)
        return path

    def blame(self, node, days_old=0, **fields):
        incident = {"version": 1, "node": node, "time": int(time.time() - days_old * DAY),
                    "cause": "node-failure", "identity": uuid.uuid4().hex, **fields}
        return self.put(f"{uuid.uuid4()}.json", json.dumps(incident), days_old)

    def blame_twice(self, *nodes):
        for node in nodes * 2:
            self.blame(node)

    def nodes(self, *words):
        return run(KEEL, "nodes", *words, env=self.history)


class Showing(HistoryTest):
    def test_an_empty_history_is_no_error_and_makes_no_directory(self):
        self.assert_prints(self.nodes(), ["no node has been blamed in the last 30 days"])
        self.assert_prints(self.nodes("--list-bad"), [])
        self.assertEqual(self.remembered(), {})
        self.assertFalse(self.incidents.parent.exists())

    def test_a_file_of_version_1_is_read_as_it_was_released_and_with_crlf(self):
        now = int(time.time())
        text = re.sub(r'(?<="time": )\d+', str(now), FIXTURE.read_text())
        incident = {"time": now, "cause": "node-failure", "detail": "it stopped answering during a job",
                    "source": "run"}
        for line_end in ("\n", "\r\n\r\n"):
            self.put(FIXTURE.name, text.replace("\n", line_end))
            self.assertEqual(json.loads(self.nodes("--json").stdout), {"nodes": [
                {"node": "nid0042", "standing": "suspect", "count": 1, "incidents": [incident]}]})

    def test_bad_nodes_come_first_with_their_latest_incidents(self):
        self.blame("nid1")
        for day in range(5):
            self.blame("nid2", days_old=day, detail=f"day {day}")
        self.assertRegex(self.nodes().stdout,
                         r"(?s)^nid2 is bad: 5 incidents\n.*day 0.*day 1.*day 2.*and 2 more.*"
                         r"\nnid1 is suspect: 1 incident\n.*`sbatch -x nid2`")

    def test_the_list_has_only_bad_nodes_and_only_what_slurm_takes(self):
        self.blame_twice("nid0011", "nid0009", "nid0010", "Big", "fe80::1")
        self.blame("nid0012")
        self.assert_prints(self.nodes("--list-bad"), ["Big,nid[0009-0011]"])

    def test_spellings_share_a_record_and_addresses_stay_whole(self):
        for node in ("NID7", "nid7.example.org", "Nid7.", "10.0.0.1", "10.0.0.2", "FE80::0:1", "fe80::1"):
            self.blame(node)
        self.assertEqual({node: len(causes) for node, causes in self.remembered().items()},
                         {"nid7": 3, "10.0.0.1": 1, "10.0.0.2": 1, "fe80::1": 2})

    def test_a_copied_file_is_one_incident(self):
        self.put("copy.json", self.blame("nid1").read_text())
        self.assertEqual(self.remembered(), {"nid1": ["node-failure"]})

    def test_each_kind_of_damage_is_skipped_with_a_notice(self):
        self.blame_twice("nid1")
        whole = FIXTURE.read_text()
        for text in ("", whole[:40], "[]", "\0\x1b[2J", "[" * 9000, " " * 70000, '{"version": 1}',
                     whole.replace("nid0042", "a,b;$(c)"), re.sub(r'"time": \d+', '"time": "noon"', whole)):
            self.put("damaged\x1b.json", text)
            done = self.nodes("--list-bad")
            self.assertEqual((done.returncode, done.stdout), (0, "nid1\n"))
            self.assertRegex(done.stderr, r"^keel: skipping \S*/damaged\?\.json: [ -~]+\n$")

    def test_pipes_and_folders_stall_nothing_and_notices_are_few(self):
        self.blame_twice("nid1")
        for number in range(10):
            os.mkfifo(self.incidents / f"pipe{number}.json")
            os.mkdir(self.incidents / f"folder{number}.json")
        done = self.nodes("--list-bad")
        self.assertEqual((done.stdout, len(done.stderr.splitlines())), ("nid1\n", 6))
        self.assertIn("20 files", done.stderr)

    def test_a_files_text_cannot_steer_the_terminal(self):
        self.blame("nid1", detail="\x1b[2J\x9b\r", cause="\x1b", source="\x07")
        self.assertRegex(self.nodes().stdout, r"^nid1 is suspect[ -~\n]+\Z")

    def test_mistakes_are_named(self):
        self.assert_fails(self.nodes("--bad"), 2, "'--bad'")
        self.assert_fails(self.nodes("--json", "--list-bad"), 2, "'--list-bad'")
        self.assert_fails(self.nodes("forget"), 2, "needs a host")
        self.assert_fails(self.nodes("forget", ""), 2, "needs a host")
        self.history = {"KEEL_STATE_DIR": self.file("plain", "")}
        self.assert_fails(self.nodes(), 1, "plain/incidents: Not a directory")


class Removing(HistoryTest):
    def test_incidents_age_and_leftovers_are_pruned(self):
        kept = [self.blame("nid1", days_old=29), self.put(".new-busy", "{"), self.put("young.json", "{"),
                self.put("notes.txt", "", days_old=400)]
        spent = [self.blame("nid1", days_old=31), self.put(".new-left", "{", days_old=2),
                 self.put("old.json", "{", days_old=31), self.blame("nid2", days_old=31, time=2**62)]
        self.assertEqual(self.remembered(), {"nid1": ["node-failure"]})
        self.assertEqual([path for path in kept + spent if path.exists()], kept)

    def test_what_a_later_release_wrote_is_kept(self):
        self.blame("nid1", rack=7)
        extended = self.blame("nid1", days_old=400, rack=7)
        later = self.blame("nid1", days_old=400, version=2)
        self.assertIn("version 2, which takes a later Keel", self.nodes().stderr)
        self.assertEqual(self.remembered(), {"nid1": ["node-failure"]})
        self.assertTrue(extended.exists())
        self.nodes("forget", "nid1")
        self.assertEqual(list(self.incidents.glob("*.json")), [later])

    def test_forget_takes_lists_and_any_spelling(self):
        self.blame_twice("nid01", "nid02", "nid03", "nid04", "fe80::1")
        self.assert_prints(self.nodes("forget", "nid[01-02]", "NID03.example.org", "fe80::1"),
                           ["forgot 8 incidents"])
        self.assert_prints(self.nodes("forget", "nid01"), ["nothing is remembered of that host"])
        self.assertEqual(list(self.remembered()), ["nid04"])

    def test_forget_with_a_mistake_forgets_nothing(self):
        self.blame("nid1")
        for mistake in ("nid[1-", "../incidents", "nid[1-99999999999]", "--all"):
            self.assert_fails(self.nodes("forget", "nid1", mistake), 2)
        self.assertEqual(list(self.remembered()), ["nid1"])


class Recording(HistoryTest):
    def crash(self, way, *flags, **env):
        return keel_run("-n", 2, *flags, program("crashes"), way, env={**self.history, **env},
                        cwd=self.folder)

    def test_a_programs_failure_blames_no_node(self):
        for way in ("segv", "bus", "give_up"):
            self.assertNotEqual(self.crash(way).returncode, 0)
        self.assertEqual(self.remembered(), {})

    def test_faulty_memory_in_two_jobs_makes_a_node_bad(self):
        self.crash("faulty_memory")
        written, = self.incidents.glob("*.json")
        self.assertEqual(json.loads(written.read_text()).keys(), json.loads(FIXTURE.read_text()).keys())
        self.crash("faulty_memory", "--survive")
        self.assertEqual(self.remembered(), {HERE: ["faulty-memory"] * 2})
        self.assert_prints(self.nodes("--list-bad"), [HERE])

    def test_a_writer_prunes_once_a_day(self):
        for stamp_age, is_kept in ((0, True), (2, False)):
            aged = self.blame("nid1", days_old=31)
            self.put(".pruned", "", days_old=stamp_age)
            self.crash("faulty_memory")
            self.assertEqual(aged.exists(), is_kept)

    def test_the_default_place_follows_xdg(self):
        for state_home, place in ((self.folder / "xdg", "xdg/keel"), ("relative", ".local/state/keel")):
            self.crash("faulty_memory", KEEL_STATE_DIR=None, XDG_STATE_HOME=state_home, HOME=self.folder)
            self.assertEqual(len(list(self.folder.glob(f"{place}/incidents/*.json"))), 1)

    def test_a_job_goes_on_without_a_home(self):
        for home in (None, self.folder / "missing", "/proc"):
            done = self.crash("faulty_memory", "--survive", KEEL_STATE_DIR=None, XDG_STATE_HOME=None,
                              HOME=home)
            self.assertEqual((done.returncode, done.stderr.count("is not remembered")), (0, 1), done.stderr)
        self.assertFalse((self.folder / "missing").exists())
