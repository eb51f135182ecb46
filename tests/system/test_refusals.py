"""One process is refused its first allocation, then its second, and so on; likewise descriptors, mappings,
tasks and disk space. Each is refused once, and from then on. The command must do its work right, or fail and
name the resource.

The quick form takes a seeded sample of the points, and the long form all. POINT="descriptor 7 once" tries
that one, and RESOURCE=descriptor only that kind.

Long: 150 minutes
"""

import json
import os
import random
import re
import shutil
import subprocess
import sys
from collections import Counter
from typing import NamedTuple

from harness import IS_LONG, KEEL, SEED, TREE, extent, program, run
from jobs import NEUTRAL, JobTest, needs_plain_build

TOUR = program("tour")
REFUSER = TREE / "tests" / "refuser" / "refuser.so"

# For each resource: words that name it, and the causes that a message may give.
NO_MEMORY = ("cannot allocate|no memory|out of memory", {"allocation-failed"})
RESOURCES = {
    "memory": NO_MEMORY,
    "descriptor": ("open files", {"too-many-open-files"}),
    "mapping": NO_MEMORY,
    "task": ("ulimit -u", {"thread-limit"}),
    "disk": ("no space left|quota exceeded", {"disk-full"}),
}
SPANS = {"once": 0, "onward": 10**9}


class Point(NamedTuple):
    resource: str
    first: int
    span: str


def lost_node(node, job):
    return (f"slurmstepd: error: *** STEP {job}.0 ON n01 CANCELLED AT 2024-01-01T00:00:00 "
            "DUE TO NODE FAILURE ***\n"
            f"srun: error: Node failure on {node}\n")


@needs_plain_build
class Sweep(JobTest):
    """A test gives sweep() a function that runs the command under given variables, and one that checks it."""

    def setUp(self):
        super().setUp()
        self.tally = self.folder / "tally"
        self.state = self.folder / "state"
        self.history = {"KEEL_STATE_DIR": str(self.state)}

    def aim(self, target, point):
        self.tally.unlink(missing_ok=True)
        return {**NEUTRAL, **self.history, "REFUSED_JOB": self.mark["TEST_JOB_MARK"],
                "LD_PRELOAD": str(REFUSER),
                "REFUSE_IN": target, "REFUSE_WHAT": point.resource, "REFUSE_FIRST": str(point.first),
                "REFUSE_LAST": str(point.first + SPANS[point.span]), "REFUSE_TALLY": str(self.tally)}

    def requests(self):
        return int.from_bytes(self.tally.read_bytes()[:8], sys.byteorder)

    def stack(self):
        """For addr2line."""
        return self.tally.read_bytes()[8:].rstrip(b"\0").decode()

    def assert_names(self, resource, done):
        words, causes = RESOURCES[resource]
        self.assertIn(done.returncode, (1, 2))
        self.assertRegex(done.stderr.lower(), words)
        self.assertLessEqual(set(re.findall(r"   \[([a-z-]+)\]$", done.stderr, re.M)), causes)

    def try_point(self, target, point, attempt, check):
        """Returns what came of it."""
        with self.subTest(target=target, point=" ".join(map(str, point))):
            done = None
            try:
                done = attempt(self.aim(target, point))
                if done.returncode != 0:
                    self.assertLessEqual(1, point.first, "it fails though nothing is refused")
                    self.assert_names(point.resource, done)
                check(done, point)
                self.eventually(lambda: self.processes().keys() <= self.bystanders)
            except (AssertionError, ValueError, subprocess.TimeoutExpired) as fault:
                account = f"{fault}\n{done and done.stderr}refused at {self.stack()}"
                if IS_LONG:  # unittest keeps it until the end
                    print(f"\n{self.id()} {point}: {account}")
                self.fail(account)
            if self.requests() < max(point.first, 1):
                return "unmet"
            return "errors" if done.returncode else "successes"
        return "faults"

    def count_requests(self, target, resource, attempt, check):
        self.try_point(target, Point(resource, 0, "once"), attempt, check)
        return self.requests()

    def choose_points(self, resource, count, samples, start):
        """The quick form passes over that share of the requests."""
        skipped = 0 if IS_LONG else int(count * start)
        points = [Point(resource, first, span) for first in range(skipped + 1, count + 1) for span in SPANS]
        chooser = random.Random(f"{SEED} {self.id()} {resource}")
        return sorted(chooser.sample(points, min(extent(samples, len(points)), len(points))))

    def sweep(self, target, attempt, check, samples, resources=RESOURCES, start=0):
        self.bystanders = self.processes().keys()
        if "POINT" in os.environ:
            resource, first, span = os.environ["POINT"].split()
            self.try_point(target, Point(resource, int(first), span), attempt, check)
            return
        for resource in os.environ.get("RESOURCE", "").split() or (RESOURCES if IS_LONG else resources):
            count = self.count_requests(target, resource, attempt, check)
            if resource == "memory":
                self.assertGreater(count, 0, "the refuser has missed its target")
            points = self.choose_points(resource, count, samples, start)
            outcomes = Counter(self.try_point(target, point, attempt, check) for point in points)
            # The number of requests may vary a little with timing.
            while len(points) == 2 * count > 0 and IS_LONG and self.requests() > count:
                count += 1
                points += [Point(resource, count, span) for span in SPANS]
                outcomes.update(self.try_point(target, point, attempt, check) for point in points[-2:])
            if IS_LONG and count:
                print(f"\n{self.id()} {resource}: {len(points)} of {2 * count} points, {dict(outcomes)}",
                      end="")


class Jobs(Sweep):
    def run_tour(self, size, argument, env):
        """The output goes to a file, so that it needs room too."""
        shutil.rmtree(self.state, ignore_errors=True)
        self.report.unlink(missing_ok=True)
        self.data.unlink(missing_ok=True)
        command = ["sh", "-c", 'exec "$@" >"$0"', self.output, KEEL, "run", "-n", size,
                   "--report", self.report]
        return run(*command, TOUR, argument, env=env, timeout=30)

    def check_tour(self, done, point):
        lines = sorted(self.output.read_text().splitlines())
        if point.first == 0:
            self.right_lines = lines
            self.assertTrue(any(line.endswith("is right") for line in lines))
        if done.returncode == 0:
            self.assertEqual(lines, self.right_lines or lines)
        self.check_report(done, point)

    def check_report(self, done, point):
        was_refused_early = point.resource == "memory" and not self.report.exists()
        if done.returncode != 0 and (was_refused_early or "cannot write the report" in done.stderr):
            return
        report = json.loads(self.report.read_text())
        self.assertEqual(report["status"], done.returncode)
        self.assertIn(report["cause"], RESOURCES[point.resource][1] if done.returncode else {"none"})
        self.assertEqual(set(report),
                         {"cause", "certainty", "node", "rank", "summary", "cure", "evidence", "status"})

    def sweep_tour(self, target, size, argument=None, transports="shm", **options):
        self.report, self.output, self.data = (self.folder / name for name in ("report", "output", "data"))
        self.right_lines = None
        settings = {"KEEL_TRANSPORTS": transports}
        self.sweep(target, lambda env: self.run_tour(size, argument or self.data, {**env, **settings}),
                   self.check_tour, **options)

    def sweep_spawning(self, target, **options):
        self.sweep_tour(target, 1, "spawn", "shm,ofi", resources=["descriptor"], **options)

    def test_the_first_rank(self):
        self.sweep_tour("tour:0", 3, samples=5)

    def test_the_last_rank(self):
        self.sweep_tour("tour:2", 3, samples=2)

    def test_the_agent(self):
        self.sweep_tour("keel-agent", 2, samples=5)

    def test_the_launcher(self):
        self.sweep_tour("run", 2, samples=5)

    def test_a_rank_on_libfabric(self):
        self.sweep_tour("tour:0", 2, transports="ofi", samples=1, resources=["descriptor", "task"])

    def test_a_rank_that_spawns(self):
        self.sweep_spawning("tour:0", samples=4, start=0.65)  # where it meets its children

    def test_the_launcher_of_a_job_that_spawns(self):
        self.sweep_spawning("run", samples=1)


class Commands(Sweep):
    def setUp(self):
        super().setUp()
        self.log = self.file("log", lost_node("c3", 9))
        self.earlier_state = self.folder / "earlier"
        logs = [self.file(f"log{job}", lost_node(node, job)) for job, node in enumerate(["c1", "c1", "c2"])]
        run(KEEL, "explain", "--record", *logs, env={"KEEL_STATE_DIR": str(self.earlier_state)}, check=True)

    def sweep_command(self, words, check, samples=2):
        def attempt(env):
            shutil.rmtree(self.state, ignore_errors=True)
            shutil.copytree(self.earlier_state, self.state)
            return run(KEEL, *words, env=env, timeout=30)

        self.sweep(words[0], attempt, check, samples)

    def incident_counts(self):
        return Counter(json.loads(path.read_text())["node"] for path in self.state.glob("incidents/*.json"))

    def test_explain_answers_as_usual_and_records_the_fault_or_says_that_it_cannot(self):
        usual = run(KEEL, "explain", "--json", self.log, check=True).stdout

        def check(done, point):
            counts = self.incident_counts()
            self.assertEqual((counts["c1"], counts["c2"]), (2, 1))
            if done.returncode == 0:
                self.assertEqual((done.stdout, counts["c3"]), (usual, 1))

        self.sweep_command(["explain", "--json", "--record", self.log], check)

    def test_nodes_lists_every_incident(self):
        def check(done, point):
            self.assertEqual(self.incident_counts(), {"c1": 2, "c2": 1})
            if done.returncode == 0:
                nodes = json.loads(done.stdout)["nodes"]
                self.assertEqual({node["node"]: len(node["incidents"]) for node in nodes}, {"c1": 2, "c2": 1})

        self.sweep_command(["nodes", "--json"], check, samples=6)

    def test_nodes_forgets_one_node_and_no_other(self):
        def check(done, point):
            counts = self.incident_counts()
            self.assertEqual(counts["c2"], 1)
            if done.returncode == 0:
                self.assertEqual((counts["c1"], done.stdout), (0, "forgot 2 incidents\n"))

        self.sweep_command(["nodes", "forget", "c1"], check, samples=6)

    def test_status_finds_the_job(self):
        job = self.start("-n", 1, "sh", "-c", "echo up; exec cat")
        self.read_until(job, b"up")

        def check(done, point):
            if done.returncode == 0:
                (answer,) = json.loads(done.stdout)["jobs"]
                self.assertEqual((answer["pid"], answer["size"]), (job.pid, 1))

        self.sweep_command(["status", "--json", job.pid], check, samples=4)
