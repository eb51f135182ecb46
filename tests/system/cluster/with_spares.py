"""Jobs on a cluster whose nid0003 has a clock that steps by 10 us."""

import json

from cluster.common import CHAIN, HOSTS, ClusterTest
from harness import KEEL, new_history, program, quoted, run
from jobs import CONDUCT, hellos

HEALTHY = ["nid0001", "nid0002", "nid0004"]
THREE_OF_FOUR = ["-w", ",".join(HOSTS), "-N", 3, "--ppn", 1]
ONE_OF = ["-N", 1, "-n", 1, "-w"]


class SparesTest(ClusterTest):
    def setUp(self):
        super().setUp()
        self.mark.update(new_history())

    def incidents(self):
        """How many each node has."""
        shown = json.loads(run(KEEL, "nodes", "--json", env=self.mark).stdout)
        return {node["node"]: len(node["incidents"]) for node in shown["nodes"]}

    def assert_runs(self, done, lines, *notices):
        """The job succeeded, and each line of its standard error starts with one of the notices."""
        self.assertEqual((done.returncode, sorted(done.stdout.splitlines())), (0, lines), done.stderr)
        said = done.stderr.splitlines()
        self.assertEqual(len(said), len(notices), done.stderr)
        for line, notice in zip(said, notices):
            self.assertTrue(line.startswith(f"keel: {notice}"), line)

    def shell_that(self, host, command):
        return ["--launcher-exec", self.script("shell", f'[ "$1" = {host} ] && {command}; exec ssh "$@"')]


class OverSsh(SparesTest):
    def test_a_bad_node_is_replaced_and_two_jobs_make_it_a_repeat_offender(self):
        for count, listed in (1, ""), (2, "nid0003"):
            done = self.launch(*THREE_OF_FOUR, "hostname")
            self.assert_runs(done, HEALTHY, "nid0004 takes the place of nid0003: ")
            self.assertRegex(done.stderr, r"10 us.*\[bad-node-timer\]")
            self.assertEqual(self.incidents(), {"nid0003": count})
            self.assertEqual(run(KEEL, "nodes", "--list-bad", env=self.mark).stdout.strip(), listed)
        watchful = self.shell_that("nid0003", f"touch {self.folder}/called")
        notice = "nid0004 takes the place of nid0003: `keel nodes` has 2 incidents"
        self.assert_runs(self.launch(*watchful, *THREE_OF_FOUR, "hostname"), HEALTHY, notice)
        self.assertFalse((self.folder / "called").exists())
        self.assertNotIn("nid0003", self.launch("--dry-run", *THREE_OF_FOUR, "hostname").stdout)

    def test_a_job_and_all_that_it_spawns_make_one_incident(self):
        done = self.launch("-w", "nid0003", "-n", 1, program("family"), "churn", 2)
        self.assertEqual((done.returncode, done.stdout), (0, "2 children\n"), done.stderr)
        self.assertEqual(self.incidents(), {"nid0003": 1})

    def test_healthy_hosts_cause_no_word_and_no_incident(self):
        self.assert_prints(self.launch("-w", ",".join(HOSTS), "-N", 2, "-n", 2, CONDUCT, "hello"), hellos(2))
        self.assertEqual(self.incidents(), {})

    def test_input_is_kept_and_no_rank_runs_twice(self):
        rank = f"hostname >>{self.folder}/started; cat"
        done = self.launch("-w", "nid0003,login,nid0001", "-N", 2, "-n", 2, "sh", "-c", rank, input="a\nb\n")
        self.assert_runs(done, ["a", "b"], "nid0001 takes the place of nid0003")
        self.assertEqual(sorted((self.folder / "started").read_text().split()), ["login", "nid0001"])

    def test_refusing_unknown_and_bad_hosts_are_all_replaced_even_as_spares(self):
        refusing = self.shell_that("nid0001", 'exec ssh -p 1 "$@"')
        done = self.launch(*refusing, "-w", "nid0001,nowhere,nid0003,nid0002,nid0004", "-N", 2, "-n", 2,
                           "hostname")
        self.assert_runs(done, ["nid0002", "nid0004"], "nid0002 takes the place of nid0001: it cannot be",
                         "nid0004 takes the place of nowhere: it cannot be")
        self.assertIn("Connection refused", done.stderr)
        self.assertEqual(self.incidents(), {"nid0003": 1})

    def test_a_silent_host_is_replaced_and_then_comes_after_healthy_ones(self):
        hosts = ["-w", "nid0001,login,nid0002", "-N", 2, "-n", 2, "hostname"]
        done = self.launch(*self.shell_that("nid0001", "exec sleep 600"), *hosts,
                           env={"KEEL_SILENCE_SECONDS": "4"})
        self.assert_runs(done, ["login", "nid0002"],
                         "nid0002 takes the place of nid0001: it cannot be reached: no answer in 8 s")
        self.assert_runs(self.launch(*hosts), ["login", "nid0002"],
                         "nid0002 takes the place of nid0001: `keel nodes` has 1 incident")
        self.assertEqual(self.incidents(), {"nid0001": 1})

    def test_the_time_limit_holds_while_hosts_are_chosen(self):
        silent = self.shell_that("nid0001", "exec sleep 600")
        done = self.launch(*silent, "--timeout", 0.2, *ONE_OF, "nid0001,nid0002", "hostname")
        self.assert_fails(done, 124, "[time-limit]")
        self.assertEqual(self.incidents(), {})

    def test_a_remote_shell_that_reaches_no_host_fails_the_launch_and_blames_none(self):
        done = self.launch("--launcher-exec", "false", *ONE_OF, "nid0001,nid0002", "hostname")
        self.assert_fails(done, 1, "on nid0001", "[ssh-launch-failed]")
        self.assertEqual(self.incidents(), {})

    def test_a_bad_node_is_better_than_none_and_counts_once(self):
        done = self.launch(*ONE_OF, "nid0003,nowhere", "hostname")
        self.assert_runs(done, ["nid0003"], "nid0003 is used for want of a spare")
        self.assertEqual(self.incidents(), {"nid0003": 1})

    def test_only_a_failure_on_the_suspect_node_mentions_it(self):
        for host in "nid0003", "nid0001":
            done = self.launch("-w", "nid0001,nid0003", "--ppn", 1, "sh", "-c", f"[ $(hostname) != {host} ]",
                               env=CHAIN)
            self.assertEqual(done.returncode, 1)
            self.assertIn("keel: nid0003 is used for want of a spare", done.stderr)
            mentions = [line for line in done.stderr.splitlines() if "was suspect" in line]
            self.assertEqual(["10 us" in line for line in mentions], [True] if host == "nid0003" else [])

    def test_the_launchers_own_host_is_replaced_too(self):
        job = quoted("env", *(f"{name}={value}" for name, value in self.mark.items()), KEEL, "run", *ONE_OF,
                     "nid0003,nid0002", "hostname")
        self.assert_runs(run("ssh", "nid0003", job), ["nid0002"], "nid0002 takes the place of nid0003")


class UnderSlurm(SparesTest):
    def in_allocation(self, *command, env=None):
        return run("salloc", "-Q", "--no-kill", "-N4", "-n4", *command, env={**self.mark, **(env or {})})

    def test_a_bad_node_is_replaced(self):
        done = self.in_allocation(KEEL, "run", "-N", 3, "hostname")
        self.assert_runs(done, HEALTHY, "nid0004 takes the place of nid0003")
        self.assertEqual(self.incidents(), {"nid0003": 1})

    def test_a_node_on_which_srun_cannot_start_is_replaced(self):
        prologue = self.script("prologue", '[ "$SLURMD_NODENAME" != nid0001 ]')
        done = self.in_allocation(KEEL, "run", "-N", 2, "hostname", env={"SLURM_TASK_PROLOG": str(prologue)})
        self.assert_runs(done, ["nid0002", "nid0004"],
                         "nid0004 takes the place of nid0001: it cannot be reached: srun said")

    def test_a_node_for_which_slurm_refuses_the_whole_step_is_singled_out(self):
        self.addCleanup(run, "scontrol", "update", "nodename=nid0002", "state=resume")
        job = quoted(KEEL, "run", "-N", 2, "hostname")
        done = self.in_allocation("sh", "-c", f"scontrol update nodename=nid0002 state=down reason=x; {job}")
        self.assertEqual((done.returncode, sorted(done.stdout.split())), (0, ["nid0001", "nid0004"]),
                         done.stderr)
        self.assertIn("nid0004 takes the place of nid0002", done.stderr)
