"""The one report: its cause, rank, node, facts and cure, as text and as JSON."""

import json
import os
import re
import signal
import socket
import subprocess
import time
import unittest

from harness import KEEL, SOURCE, on_cluster, program, quoted, run
from jobs import CONDUCT, NEUTRAL, JobTest, keel_run, needs, needs_plain_build, state_of

FAULTS = program("faults")
HOST = socket.gethostname()
FIELDS = {"cause", "certainty", "node", "rank", "summary", "cure", "evidence", "status"}


def crash_line():
    lines = (SOURCE / "bench/probes/faults.c").read_text().splitlines()
    return next(number for number, line in enumerate(lines, 1) if "*nowhere = 1" in line)


# For each mode of `faults`: the cause, the rank where only one can be first, the status, and patterns.
FAULT_REPORTS = {
    "deadlock": ("deadlock", None, 1, ["MPI_Recv"]),
    "mismatch": ("collective-mismatch", None, 1,
                 ["MPI_Barrier", "MPI_Bcast", "failed: .*(disagree on a collective|where rank . called)"]),
    "segv": ("app-segfault", 1, 139, [rf"crash_here at faults.c:{crash_line()}\b", "others: "]),
    "early-exit": ("exit-without-finalize", 1, 1, ["try: .*MPI_Finalize"]),
    "abort": ("app-abort", 1, 7, ["code 7"]),
    "truncate": ("message-truncated", None, 1, [r"rank \d sent 400 bytes with tag 5", "room for 40",
                                                r"MPI_Recv\(.*count=10"]),
}


class ReportTest(JobTest):
    def setUp(self):
        super().setUp()
        self.path = self.folder / "report.json"

    def report(self):
        report = json.loads(self.path.read_bytes().decode())
        self.assertEqual(set(report), FIELDS)
        return report

    def run_reported(self, *words, **options):
        result = keel_run("--report", self.path, *words, **options)
        self.assertEqual(self.report()["status"], result.returncode, result.stderr)
        return result

    def assert_explained_alike(self, text, report):
        explained = json.loads(run(KEEL, "explain", "--json", input=text).stdout)
        for field in "cause", "certainty", "node", "rank", "summary", "cure":
            self.assertEqual(explained[field], report[field], text)

    def surveyed(self, make_report):
        """On a loaded machine the launcher may give up its look at the ranks, and only count them."""
        for _ in range(5):
            text = make_report()
            if "where: " in text and "out of reach" not in text:
                break
        return text

    def assert_report(self, cause, rank, certainty="certain"):
        report = self.report()
        self.assertEqual((report["cause"], report["rank"], report["certainty"]), (cause, rank, certainty),
                         report)
        return report


@needs_plain_build
class Faults(ReportTest):
    def check(self, mode, text, report):
        cause, rank, status, patterns = FAULT_REPORTS[mode]
        self.assertEqual((report["cause"], report["status"]), (cause, status), text)
        self.assertEqual(re.findall(r"^keel: .*\[(.*)\]$", text, re.M), [cause], text)
        self.assertLess(len(text.splitlines()), 25, text)
        self.assertTrue(report["cure"] and report["evidence"], report)
        self.assertNotRegex(text, r"\d h \d+ min")
        self.assert_explained_alike(text, report)
        for pattern in patterns:
            self.assertRegex(text, pattern)
        if rank is not None:
            self.assertEqual(report["rank"], rank)
            self.assertIn(f"rank {rank} on {report['node']} ", text)

    def test_on_one_host(self):
        for mode in FAULT_REPORTS:
            with self.subTest(mode=mode):
                self.check(mode, self.run_reported("-n", 4, FAULTS, mode).stderr, self.report())

    def test_on_four_hosts(self):
        start = quoted("keel", "run", "-w", "nid[0001-0004]", "-n", 4, "--ppn", 1, "--timeout", 60)
        result = on_cluster(f"for mode in {quoted(*FAULT_REPORTS)}; do\n"
                            f"  {start} --report $mode.json {quoted(FAULTS)} $mode 2>$mode.txt || true &\n"
                            "done; wait", cwd=self.folder)
        self.assertEqual(result.returncode, 0, result.stderr)
        for mode in FAULT_REPORTS:
            with self.subTest(mode=mode):
                report = json.loads((self.folder / f"{mode}.json").read_text())
                self.check(mode, (self.folder / f"{mode}.txt").read_text(), report)
                if report["rank"] is not None:
                    self.assertEqual(report["node"], f"nid{report['rank'] + 1:04}")

    def test_with_512_ranks_the_report_is_as_short(self):
        text = self.run_reported("-n", 512, FAULTS, "segv").stderr
        self.check("segv", text, self.report())
        self.assertLess(max(map(len, text.splitlines())), 250, text)


class Causes(ReportTest):
    def test_each_fatal_signal_has_its_cause_and_a_cure(self):
        for name, cause in [("SEGV", "app-segfault"), ("FPE", "app-floating-point-exception"),
                            ("ILL", "illegal-instruction"), ("BUS", "app-bus-error"), ("ABRT", "app-abort"),
                            ("XCPU", "time-limit"), ("TERM", "killed"), ("KILL", "killed")]:
            with self.subTest(signal=name):
                self.run_reported("-n", 1, "sh", "-c", f"kill -{name} $$")
                self.assertTrue(self.assert_report(cause, 0)["cure"])

    def test_the_ranks_last_line_is_quoted(self):
        script = "printf 'first\\nno such ' >&2; printf 'mesh\\r\\n\\n' >&2; exit 3"
        self.run_reported("-n", 1, "sh", "-c", script)
        self.assertIn("stderr: no such mesh", self.assert_report("nonzero-exit", 0)["evidence"])

    def test_a_missing_library_is_blamed_on_the_rank_that_lacks_it(self):
        library = self.folder / "libmesh.so"
        self.build("cc", self.file("mesh.c", "int mesh(void) { return 0; }"), "-shared").rename(library)
        source = self.file("main.c", "int mesh(void); int main(void) { return mesh(); }")
        binary = self.build("cc", source, "-L", self.folder, "-lmesh")
        result = self.run_reported("-n", 2, CONDUCT, "hello", ":", "-n", 1, binary)
        self.assert_fails(result, 127, "libmesh.so", "LD_LIBRARY_PATH")
        self.assert_report("missing-shared-library", 2)

    def test_a_command_that_a_wrapper_cannot_find(self):
        self.run_reported("-n", 2, CONDUCT, "hello", ":", "-n", 1, "sh", "-c", "exec ./no-such-solver")
        self.assert_report("executable-not-found", 2)

    def test_an_exit_before_init_is_not_blamed_on_those_that_wait(self):
        self.run_reported("-n", 2, CONDUCT, "hello", ":", "-n", 1, "true")
        self.assert_report("exit-without-init", 2)

    def test_a_timeout_tells_where_the_ranks_stood(self):
        text = self.surveyed(lambda: self.run_reported("--timeout", 0.3, "-n", 3, "sleep", 600).stderr)
        self.assertRegex(text, r"where: .*MPI_Init")
        self.assert_report("time-limit", None)

    @unittest.skipIf(run("sh", "-c", "unshare -rm mount -t tmpfs none /sys/fs/cgroup").returncode != 0,
                     "needs a mount namespace")
    def test_a_kill_that_the_jobs_control_group_counts(self):
        """The group's files are made up, for both versions; the rank's memory is real."""
        limit = "memory.max memory/memory.limit_in_bytes"
        counts = "memory.events memory/memory.oom_control"
        rank = ("import os, time; held = bytes([1]) * (64 << 20); time.sleep(1)\n"
                f"for name in {counts.split()}: print('oom_kill 5', file=open(name, 'w'), flush=True)\n"
                "os.kill(os.getpid(), 9)")
        script = ("mount -t tmpfs none /sys/fs/cgroup; cd /sys/fs/cgroup; mkdir memory\n"
                  f"echo {1 << 30} | tee {limit}; echo oom_kill 4 | tee {counts}\n"
                  + quoted(KEEL, "run", "--report", self.path, "-n", 1, "python3", "-c", rank))
        result = run("unshare", "-rm", "sh", "-ec", script, env=NEUTRAL)
        self.assert_fails(result, 137, "limit on this node is 1 GiB", "--mem")
        self.assertRegex(result.stderr, r"rank held \d\d(\.\d+)? MiB")
        self.assert_report("oom-killed", 0)


class Schedulers(ReportTest):
    """squeue and qstat are stand-ins here. Their words for a time limit are those of Slurm 22.05."""

    TIMED_OUT = "41 COMPLETING 1:00:20 1:00:00 N/A TimeLimit"

    def under_slurm(self, answer, **variables):
        self.file("squeue", f"#!/bin/sh\necho '40 RUNNING 0:01 1:00:00 N/A None'; echo '{answer}'")
        self.mark.update(SLURM_JOB_ID="41", PATH=f"{self.folder}:{os.environ['PATH']}", **variables)

    def end_job(self, *victims, prologue=":"):
        job = self.start("--report", self.path, "-n", 2, "sh", "-c",
                         f"{prologue}; echo ready; sleep 600 & wait")
        self.read_until(job, b"ready\n", 2)
        processes = self.processes()
        for victim in victims:
            for pid in [pid for pid, name in processes.items() if name == victim]:
                try:
                    os.kill(pid, signal.SIGTERM)
                except ProcessLookupError:
                    pass
        return job.communicate(timeout=60)[1].decode()

    def test_the_time_limit_is_named_whoever_is_signalled_first(self):
        self.under_slurm(self.TIMED_OUT)
        for victims in [["keel"], ["sh"], ["sh", "keel-agent", "keel"]]:
            with self.subTest(victims=victims):
                self.assertIn("job 41 had used 1:00:20 of its 1:00:00", self.end_job(*victims))
                self.assertIn("--time", self.assert_report("time-limit", None)["cure"])

    def terminate_a_waiting_rank(self):
        job = self.start("-n", 3, CONDUCT, "hang", prefix=["env", "KEEL_DEADLOCK=report"])
        self.read_until(job, b"ready\n", 3)
        ranks = [pid for pid, name in self.processes().items() if name == "conduct"]
        self.eventually(lambda: all(state_of(pid) == "S" for pid in ranks))
        os.kill(ranks[0], signal.SIGTERM)
        return job.communicate(timeout=60)[1].decode()

    def test_ranks_that_the_signal_has_killed_are_shown_where_it_found_them(self):
        self.under_slurm(self.TIMED_OUT)
        text = self.surveyed(self.terminate_a_waiting_rank)
        self.assertIn("[time-limit]", text)
        self.assertRegex(text, "where: .* waiting in ")
        self.assertNotIn("finished", text)

    def test_ranks_that_catch_the_signal_and_exit_are_not_blamed(self):
        self.under_slurm(self.TIMED_OUT)
        self.end_job("keel-agent", "sh", prologue="trap 'exit 1' TERM")
        self.assert_report("time-limit", None)

    @needs_plain_build
    def test_ranks_that_catch_the_signal_and_call_mpi_abort_are_not_blamed(self):
        self.under_slurm(self.TIMED_OUT)
        job = self.start("--report", self.path, "-n", 2, program("crashes"), "catch_endings", "all")
        self.read_until(job, b"ready\n", 2)
        os.kill(next(pid for pid, name in self.processes().items() if name == "crashes"), signal.SIGTERM)
        job.communicate(timeout=60)
        self.assert_report("time-limit", None)

    def test_other_answers(self):
        for answer, cause, certainty in [
            ("41 RUNNING 1-23:59:00 2-00:00:00 N/A None", "time-limit", "probable"),
            ("41 RUNNING 5:00 1:00:00 2026-01-02T03:04:05 None", "preempted", "certain"),
            ("41 COMPLETING 59:30 1:00:00 N/A None", "interrupted", "certain"),
            ("41 RUNNING 5:00 UNLIMITED N/A None", "interrupted", "certain"),
            ("nonsense", "interrupted", "certain"),
        ]:
            with self.subTest(answer=answer):
                self.under_slurm(answer)
                self.end_job("keel")
                self.assert_report(cause, None, certainty)

    def test_a_users_filter_for_squeue_does_not_hide_the_job(self):
        self.under_slurm("", SQUEUE_PARTITION="other")
        self.file("squeue", f"#!/bin/sh\n[ -n \"$SQUEUE_PARTITION\" ] || echo '{self.TIMED_OUT}'")
        self.end_job("keel")
        self.assert_report("time-limit", None)

    def test_newer_slurms_variables_serve_where_squeue_does_not(self):
        now = int(time.time())
        self.under_slurm("", SLURM_JOB_START_TIME=str(now - 3600), SLURM_JOB_END_TIME=str(now))
        self.end_job("keel")
        self.assert_report("time-limit", None, "probable")

    def test_pbs(self):
        self.file("qstat", "#!/bin/sh\necho '    resources_used.walltime = 02:00:31'\n"
                           "seq -f '\t+(node%g:ncpus=128:mem=263192576kb)' 10000\n"
                           "echo '    Resource_List.walltime = 02:00:00'")
        self.mark.update(PBS_JOBID="41.server", PATH=f"{self.folder}:{os.environ['PATH']}")
        self.end_job("sh", "keel")
        self.assertIn("walltime", self.assert_report("time-limit", None)["cure"])

    def test_a_crash_outranks_the_time_limit(self):
        self.under_slurm(self.TIMED_OUT)
        self.run_reported("-n", 1, "sh", "-c", "kill -SEGV $$", env=self.mark)
        self.assert_report("app-segfault", 0)


class TheFile(ReportTest):
    def test_a_job_that_succeeds_replaces_an_older_report(self):
        self.path.write_text("an older and longer report " * 100)
        self.assert_prints(self.run_reported("true"), [])
        report = self.assert_report("none", None)
        self.assertEqual((report["node"], report["cure"], report["evidence"]), (None, None, []))

    def test_a_job_that_cannot_start(self):
        self.run_reported("no-such-program")
        self.assertIn("no-such-program", self.assert_report("executable-not-found", None)["summary"])
        self.run_reported("--wdir", "/no/such", "true")
        self.assert_report("launch-failed", None)

    def test_a_path_that_cannot_be_written_is_refused_before_the_job_starts(self):
        for path in (self.folder / "no/such.json", self.folder):
            result = keel_run("--report", path, "echo", "started")
            self.assert_fails(result, 2, str(path))
            self.assertEqual(result.stdout, "")

    def test_a_program_that_stands_in_the_place_of_the_path_is_left_whole(self):
        for content in (b"#!/bin/sh\n", CONDUCT.read_bytes()):
            self.path.write_bytes(content)
            self.assert_fails(keel_run("--report", self.path, "hello"), 2, "would overwrite the program")
            self.assertEqual(self.path.read_bytes(), content)

    def test_a_report_that_is_lost_fails_a_good_job(self):
        self.assert_fails(keel_run("--report", "/dev/full", "true"), 1, "No space left")

    def test_a_log_that_is_also_the_report_keeps_its_lines(self):
        log = self.file("log", "earlier\n")
        with log.open("a") as output:
            subprocess.run([KEEL, "run", "--report", "/dev/stdout", "-n", "1", "echo", "results"],
                           stdout=output, stdin=subprocess.DEVNULL, timeout=60, check=True)
        *lines, report = log.read_text().splitlines()
        self.assertEqual((lines, json.loads(report)["cause"]), (["earlier", "results"], "none"))

    def test_control_characters_and_stray_bytes_reach_neither_form(self):
        name = os.fsdecode(b"caf\xc3\xa9\x1b[2J\xff\x9b\xc2\x9b\xf4\x90\x80\x80")
        script = self.file(name, "#!/bin/sh\nprintf '\"\\033]0;x\\007\\351\\n' >&2; exit 3")
        result = self.run_reported("-n", 1, "sleep", 600, ":", "-n", 1, script, text=False)
        text = result.stderr[result.stderr.index(b"keel: "):].decode()
        report = self.report()
        self.assertIn("(café?[2J?", report["summary"])
        self.assertIn('stderr: "?]0;x??', report["evidence"])
        self.assertTrue((text.replace("\n", "") + report["summary"]).isprintable(), text)


CRASH_WHILE_LOADING = """
#include <dlfcn.h>
#include <mpi.h>
#include <pthread.h>
volatile int is_loading;
void (*volatile nowhere)(void);
static void *load(void *path) { return dlopen(path, RTLD_NOW); }
int main(int argc, char **argv)
{
    pthread_t loader;
    MPI_Init(&argc, &argv);
    pthread_create(&loader, NULL, load, argv[1]);
    while (!is_loading)
        continue;
    nowhere();
}
"""


@needs("mpiexec.hydra")
@needs_plain_build
class UnderAnotherLauncher(JobTest):
    def test_a_crash_is_reported_while_another_thread_holds_the_loaders_lock(self):
        library = self.file("slow.c", "#include <unistd.h>\n"
                                      "extern volatile int is_loading;\n"
                                      "__attribute__((constructor)) void hold(void) "
                                      "{ is_loading = 1; pause(); }")
        library = self.build("cc", library, "-shared", "-fPIC").rename(self.folder / "libslow.so")
        binary = self.build(KEEL.parent / "mpicc", self.file("main.c", CRASH_WHILE_LOADING), "-rdynamic")
        result = run("mpiexec.hydra", "-n", 2, binary, library, env=NEUTRAL)
        self.assertIn("jumped to 0, where there is no code", result.stderr)

    def test_a_rank_that_crashes_prints_its_part(self):
        result = run("mpiexec.hydra", "-n", 4, FAULTS, "segv", env=NEUTRAL)
        self.assertNotEqual(result.returncode, 0)
        self.assertIn(f"rank 1 on {HOST} was killed by signal 11   [app-segfault]", result.stderr)
        command = re.search("`(addr2line .*?)`", result.stderr)[1].split()
        self.assertRegex(run(*command).stdout, rf"crash_here\n.*:{crash_line()}\b")
