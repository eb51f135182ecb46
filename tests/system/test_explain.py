"""The command `keel explain`: input and output, what several logs share, --record, and a site's rules."""

import bz2
import gzip
import json
import lzma
import os
import unittest

from harness import KEEL, SOURCE, run
from jobs import JobTest, keel_run

CRASH = "step 1\nstep 2\nsrun: error: c7: task 12: Segmentation fault (core dumped)\n"
HEALTHY = "step 1\nstep 2\ndone\n"
LICENCE_RULE = """\
[cause licence-expired]
means: the solver's licence has run out
certain: licence for {word} expired on {node}
cure: renew it on {node}
"""


def lost_node(node, job):
    return f"job {job}\nsrun: error: Node failure on {node}\nsrun: Job step aborted\n"


class Explain(JobTest):
    def explain(self, *words, log="", env=None):
        return run(KEEL, "explain", *words, input=log, env={**self.history, **(env or {})})

    def report(self, log, *words, env=None):
        done = self.explain("--json", *words, log=log, env=env)
        self.assertEqual(done.returncode, 0, done.stderr)
        return json.loads(done.stdout)

    def logs(self, *texts):
        return [self.file(f"{number}.log", text) for number, text in enumerate(texts)]

    def standings(self):
        return {node: len(causes) for node, causes in self.remembered().items()}


class OneLog(Explain):
    def test_the_report_has_cause_place_proof_and_cure(self):
        done = self.explain(log=CRASH)
        self.assertEqual(done.returncode, 0)
        self.assertRegex(done.stdout, r"\Akeel: the job failed at rank 12 on c7: .*\[app-segfault\]\n"
                                      r"  log: +line 3: srun: error: c7: task 12: .*\n  try: .*\n\Z")

    def test_json_has_the_fields_of_a_launchers_report(self):
        written = self.folder / "report.json"
        keel_run("--report", written, "-n", 1, "true")
        self.assertEqual(set(self.report(CRASH)), {*json.loads(written.read_text()), "file"})

    def test_an_empty_log_is_no_failure(self):
        self.assertEqual(self.report("")["cause"], "none")

    def test_an_unplaced_failure_shows_its_first_lines(self):
        report = self.report("step 1\nsrun: error: c7: task 0: Exited with exit code 3\n")
        self.assertEqual(report["cause"], "unknown")
        self.assertIn("line 2: srun: error", report["evidence"][0])

    def test_no_control_character_reaches_the_terminal(self):
        text = "\x1b]0;title\a\x1b[31m" + CRASH.replace("fault", "fault\x1b[2J\x08\x9b")
        log = self.file("a\x1b[2Jb.log", text)
        done = self.explain(log, log)
        self.assertIn("app-segfault", done.stdout)
        self.assertTrue(done.stdout.replace("\n", "").isprintable(), done.stdout)

    def test_an_archive_that_is_cut_short_is_read_as_far_as_it_goes(self):
        archive = self.folder / "log.gz"
        archive.write_bytes(gzip.compress((CRASH + "".join(f"{n}\n" for n in range(9000))).encode())[:-500])
        report = self.report("", archive)
        self.assertEqual(report["cause"], "app-segfault")
        self.assertIn("cut short", report["evidence"][-1])

    def test_another_archive_is_not_taken_for_a_healthy_log(self):
        archive = self.folder / "archive"
        for content, reader in [(lzma.compress(CRASH.encode()), "xzcat"),
                                (bz2.compress(CRASH.encode(), compresslevel=1), "bzcat")]:
            archive.write_bytes(content)
            done = self.explain(archive)
            self.assertEqual((done.returncode, done.stdout), (1, ""))
            self.assertIn(reader, done.stderr)

    def test_a_cause_is_found_amid_a_flood_of_echoes(self):
        echoes = "".join(f"{rank}: forrtl: error (78): process killed (SIGTERM)\n" for rank in range(20000))
        report = self.report(echoes + CRASH + echoes)
        self.assertEqual((report["cause"], report["rank"]), ("app-segfault", 12))
        self.assertIn("line 20003:", report["evidence"][0])

    def test_a_misspelt_flag_gets_a_suggestion(self):
        done = self.explain("--jsno")
        self.assertEqual(done.returncode, 2)
        self.assertIn("--json", done.stderr)


class SeveralLogs(Explain):
    def test_a_node_that_they_share_is_named(self):
        done = self.explain(*self.logs(lost_node("nid0042", 1), HEALTHY, lost_node("NID0042.example.org", 2)))
        self.assertIn("nid0042 was to blame in 2 of 3 jobs; submit with `sbatch -x nid0042`, "
                      "test it with `sbatch -w nid0042 --wrap 'keel check'`", done.stdout)

    def test_a_programs_crashes_do_not_blame_their_node(self):
        done = self.explain(*self.logs(CRASH, "again\n" + CRASH))
        self.assertIn("2 of 2 jobs have the cause app-segfault", done.stdout)
        self.assertNotIn("sbatch", done.stdout)

    def test_one_log_given_twice_is_one_job(self):
        self.assertNotIn("to blame", self.explain(*self.logs(lost_node("c1", 1), lost_node("c1", 1))).stdout)

    def test_json_is_one_line_for_each_file_and_nothing_else(self):
        paths = self.logs(lost_node("c1", 1), HEALTHY, lost_node("c1", 2))
        reports = [json.loads(line) for line in self.explain("--json", *paths).stdout.splitlines()]
        self.assertEqual([(report["file"], report["cause"]) for report in reports],
                         list(zip(map(str, paths), ["node-failure", "none", "node-failure"])))

    def test_a_missing_file_does_not_stop_the_others(self):
        done = self.explain(self.folder / "absent", *self.logs(CRASH))
        self.assertEqual(done.returncode, 1)
        self.assertIn("absent", done.stderr)
        self.assertIn("app-segfault", done.stdout)


class Record(Explain):
    KEELS_REPORT = ("keel: the job failed: c1 stopped answering   [node-failure]\n"
                    "  try:    run again with --exclude c1\n")
    KEELS_NOTICE = ("keel: c1 stopped answering; going on without 4 ranks   [node-failure]\n"
                    "srun: error: Node failure on c1\n")
    GPU_FAULT = "CUDA error: uncorrectable ECC error encountered\n"

    def record_as_the_launcher_does(self):
        self.explain("--record", log=lost_node("c1", 0))
        incident, = self.folder.glob("incidents/*.json")
        incident.write_text(json.dumps({**json.loads(incident.read_text()), "source": "run"}))

    def setUp(self):
        super().setUp()
        self.history = {"KEEL_STATE_DIR": str(self.folder)}

    def test_nothing_is_recorded_unasked(self):
        self.explain(log=lost_node("c1", 1))
        self.assertEqual(self.standings(), {})

    def test_only_faults_of_a_node_count(self):
        self.explain("--record", *self.logs(lost_node("c1", 1), lost_node("c1", 2), CRASH, HEALTHY))
        self.assertEqual(self.standings(), {"c1": 2})

    def test_an_incident_is_as_old_as_its_log(self):
        old, new = self.logs(lost_node("c1", 1), lost_node("c2", 2))
        os.utime(old, (1700000000, 1700000000))
        self.explain("--record", old, new)
        self.assertEqual(self.standings(), {"c2": 1})

    def test_a_node_that_is_only_a_guess_is_not_recorded(self):
        exits = "".join(f"srun: error: c{n}: task {n}: Exited with exit code 1\n" for n in (1, 2))
        refusals = "".join(f"srun: error: Task launch for StepId=7.0 failed on node c{n}: "
                           "Job credential expired\n" for n in (1, 2))
        report = "keel: the job failed: rank 0 on c1 exited with status 1   [nonzero-exit]\n"
        for log in self.GPU_FAULT + exits, refusals, f"[5] {self.GPU_FAULT}{report}":
            self.assertIn("nothing is recorded", self.explain("--record", log=log).stderr)
        self.assertEqual(self.standings(), {})

    def test_a_rank_ties_a_fault_to_its_node(self):
        self.explain("--record", log=f"3: {self.GPU_FAULT}srun: error: c2: task 3: Exited with exit code 1\n"
                                     "srun: error: c1: tasks 0-1: Terminated\n")
        self.assertEqual(self.standings(), {"c2": 1})

    def test_the_same_log_counts_once_in_any_form(self):
        log = lost_node("c1", 1)
        archive = self.folder / "log.gz"
        archive.write_bytes(gzip.compress(log.encode()))
        self.explain("--record", *self.logs(log, log.replace("\n", "\r\n")), archive)
        self.explain("--record", log=log)
        self.assertEqual(self.standings(), {"c1": 1})

    def test_what_the_launcher_has_recorded_does_not_count_again(self):
        self.record_as_the_launcher_does()
        for log in self.KEELS_REPORT, self.KEELS_NOTICE:
            self.assertIn("has already recorded", self.explain("--record", log=log).stderr)
        self.assertEqual(self.standings(), {"c1": 1})

    def test_another_mpis_job_counts_beside_the_launchers_record(self):
        self.record_as_the_launcher_does()
        self.explain("--record", log=lost_node("c1", 1))
        self.assertEqual(self.standings(), {"c1": 2})

    def test_of_keels_report_only_the_first_line_is_quoted(self):
        report = self.report("keel: the job failed: rank 1 on c1 hung   [deadlock]\n  try:    a debugger\n")
        self.assertRegex(report["evidence"][0], r"line 1: keel: the job failed: .* \[deadlock\]\Z")

    def test_keels_report_counts_in_a_history_that_lacks_it(self):
        self.explain("--record", log=self.KEELS_REPORT)
        self.assertEqual(self.standings(), {"c1": 1})

    def test_a_history_that_cannot_be_written_fails_the_command_but_not_its_answer(self):
        done = self.explain("--record", log=lost_node("c1", 1), env={"KEEL_STATE_DIR": "/dev/null/keel"})
        self.assertEqual(done.returncode, 1)
        self.assertIn("[node-failure]", done.stdout)
        self.assertIn("not remembered", done.stderr)


class SideErrors(Explain):
    LOG = "gzip: old.log.gz: Disk quota exceeded\n" + "step 1 residual 1.0e-02\n" * 200

    def test_one_that_a_long_run_follows_is_passed_over(self):
        self.assertEqual(self.report(self.LOG)["cause"], "none")

    def test_it_counts_if_the_job_then_fails(self):
        log = self.LOG + "srun: error: n1: task 0: Exited with exit code 1\n"
        self.assertEqual(self.report(log)["cause"], "disk-full")


class SiteRules(Explain):
    LOG = "licence for FLOW expired on lic2\nMPI_ABORT was invoked on rank 0\n"

    def test_a_file_adds_a_cause(self):
        report = self.report(self.LOG, "--rules", self.file("site.rules", LICENCE_RULE))
        self.assertEqual((report["cause"], report["cure"]), ("licence-expired", "renew it on lic2"))

    def test_a_directory_in_the_environment_does_too_however_its_files_were_saved(self):
        saved = LICENCE_RULE.replace("certain", "Certain").replace("\n", " \r\n\r\n")
        self.file("SITE.RULES", "\ufeff\n" + saved)
        report = self.report(self.LOG, env={"KEEL_RULES": str(self.folder)})
        self.assertEqual(report["cause"], "licence-expired")

    def test_a_known_cause_takes_the_sites_cure(self):
        rules = self.file("site.rules", "[cause app-segfault]\ncure: ask the help desk\n")
        self.assertEqual(self.report(CRASH, "--rules", rules)["cure"], "ask the help desk")

    def test_a_site_can_declare_a_line_harmless(self):
        rules = self.file("site.rules", "[harmless probe]\nline: task 12: Segmentation fault\n")
        self.assertEqual(self.report(CRASH, "--rules", rules)["cause"], "none")

    def test_a_directory_without_rules_is_refused(self):
        self.file("site.txt", LICENCE_RULE)
        done = self.explain("--rules", self.folder)
        self.assertEqual(done.returncode, 2)
        self.assertIn("holds no file named *.rules", done.stderr)

    def test_a_mistake_is_named_with_its_line(self):
        for wrong, right, complaint in [("certian", "certain", "site.rules:3: .*did you mean 'certain'"),
                                        ("{/(/}", "{word}", "site.rules:3: .*bad expression"),
                                        ("source", "cure", "site.rules:1: .*lacks 'cure:'")]:
            done = self.explain("--rules", self.file("site.rules", LICENCE_RULE.replace(right, wrong)))
            self.assertEqual(done.returncode, 2)
            self.assertRegex(done.stderr, complaint)


class Manual(unittest.TestCase):
    def test_the_list_of_causes_is_current(self):
        printed = run(KEEL, "explain", "--causes", env={"KEEL_RULES": None}, check=True).stdout
        self.assertTrue(printed == (SOURCE / "docs" / "causes.md").read_text(),
                        "run `keel explain --causes > docs/causes.md`")
