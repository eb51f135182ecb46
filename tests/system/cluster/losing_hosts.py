"""Jobs that lose a host, and jobs that only seem to. Each test needs a fresh cluster."""

import os
import signal
import subprocess
import time

from cluster.common import HOSTS, LITTERER, ClusterTest, pid_on
from harness import program, run

SILENCE = 4  # the least that the setting allows: a host is given up after 1 to 2 s
OUTLAST = SILENCE + 1

# Numbered lines until SIGUSR1, and then their count.
COUNTER = ["sh", "-c", """trap 'echo $PMI_RANK counted $n; exit 0' USR1; n=0; echo ready
                          while :; do line="$PMI_RANK $n" n=$((n + 1)); echo $line; sleep 0.02; done 2>&-"""]


class LosingTest(ClusterTest):
    allocation = []

    def begin(self, *words, chain=False, silence=SILENCE):
        """Starts a rank on each host, and waits until each has said `ready`."""
        prefix = [*self.allocation, "env", f"KEEL_SILENCE_SECONDS={silence}"]
        prefix += ["KEEL_JOB_FAN_OUT=1"] if chain else []
        job = self.start("-w", ",".join(HOSTS), "--ppn", 1, *words, prefix=prefix, cwd=self.folder)
        self.first_output = self.read_until(job, b"ready", len(HOSTS))
        return job

    def finished(self, job):
        output, errors = job.communicate(timeout=60)
        return subprocess.CompletedProcess(job.args, job.returncode, (self.first_output + output).decode(),
                                           errors.decode())

    def fault(self, kind, *hosts):
        for host in hosts:
            run(f"cluster-{kind}", host, check=True)

    def assert_blames_only(self, job, lost):
        done = self.finished(job)
        self.assert_fails(done, 1, "[node-failure]", lost)
        self.assertRegex(done.stderr, f"rank {HOSTS.index(lost)} was out of reach|3 ranks were still running")
        self.assertEqual([host for host in HOSTS if host in done.stderr], [lost])
        self.assertEqual(self.remembered(), {lost: ["node-failure"]})

    def assert_counted(self, job, ranks):
        """The job ended well, and every line of these ranks came once and in order."""
        done = self.finished(job)
        self.assertEqual(done.returncode, 0, done.stderr)
        for rank in ranks:
            *numbers, last = [line[2:] for line in done.stdout.splitlines() if line.startswith(f"{rank} ")]
            self.assertEqual(numbers, [str(number) for number in range(len(numbers))])
            self.assertIn(last, (f"counted {len(numbers)}", f"counted {len(numbers) + 1}"))

    def assert_shrinks(self, job, *lost):
        done = self.finished(job)
        self.assertEqual(done.returncode, 0, done.stderr)
        left = [rank for rank, host in enumerate(HOSTS) if host not in lost]
        self.assertEqual(sorted(line for line in done.stdout.splitlines() if line != "ready"),
                         [f"{rank} of {len(left)}: sum {sum(left)}, {len(left)} running" for rank in left])


class OverSsh(LosingTest):
    def test_a_short_partition_is_survived_at_the_default_limit(self):
        job = self.begin(*COUNTER, chain=True, silence="")
        self.fault("cut", "nid0002")
        time.sleep(4.5)
        self.fault("heal", "nid0002")
        job.send_signal(signal.SIGUSR1)
        self.assert_counted(job, range(4))

    def test_a_power_cut_ends_a_plain_job(self):
        job = self.begin(*LITTERER)
        self.fault("kill", "nid0003")
        self.assert_blames_only(job, "nid0003")

    def test_an_inner_host_that_is_cut_off_is_blamed_alone_and_ends_its_own_ranks(self):
        job = self.begin(*LITTERER, chain=True)
        self.fault("cut", "nid0002")
        self.assert_blames_only(job, "nid0002")

    def test_a_launcher_that_is_cut_off_ends_the_job_everywhere(self):
        job = self.begin(*LITTERER, chain=True)
        job.send_signal(signal.SIGSTOP)
        self.fault("cut", "nid0001")
        self.eventually(lambda: not {"sleep", "keel-agent", "keel-relay"} & set(self.processes().values()))
        job.send_signal(signal.SIGCONT)
        self.assert_fails(self.finished(job), 1, "[node-failure]", "nid0001")

    def test_a_suspended_job_loses_no_host(self):
        job = self.begin(*COUNTER, chain=True)
        everyone = list(self.processes())
        for sent in (signal.SIGSTOP, signal.SIGCONT):
            for pid in everyone:
                run("kill", f"-{sent:d}", pid)  # a `sleep` may be gone
            time.sleep(OUTLAST if sent == signal.SIGSTOP else 0)
        job.send_signal(signal.SIGUSR1)
        self.assert_counted(job, range(4))

    def test_a_stopped_relay_under_a_flood_of_output_is_not_lost(self):
        job = self.begin("sh", "-c", "echo ready; until [ -e go ]; do sleep 0.1; done; yes | head -c 9000000",
                         chain=True)
        relay = pid_on("nid0002", "keel-relay")
        os.kill(relay, signal.SIGSTOP)
        (self.folder / "go").touch()
        time.sleep(OUTLAST)
        os.kill(relay, signal.SIGCONT)
        done = self.finished(job)
        self.assertEqual((done.returncode, done.stderr, done.stdout.count("y\n")), (0, "", 4 * 4500001))

    def test_output_and_signals_that_a_lost_relay_held_arrive_once(self):
        job = self.begin("--survive", *COUNTER, chain=True)
        self.fault("cut", "nid0002")
        time.sleep(0.5)
        job.send_signal(signal.SIGUSR1)
        self.assert_counted(job, [0, 2, 3])

    def test_survivors_of_rank_0_hear_of_it_only_once_it_has_ended(self):
        job = self.begin("--survive", program("castaway"), chain=True)
        self.fault("cut", "nid0001")
        self.assert_shrinks(job, "nid0001")

    def test_the_tree_heals_past_two_lost_relays_in_a_row(self):
        job = self.begin("--survive", program("castaway"), chain=True)
        self.fault("kill", "nid0002", "nid0003")
        self.assert_shrinks(job, "nid0002", "nid0003")

    def test_mpi_init_goes_on_without_a_host_that_has_lost_power(self):
        late = 'echo ready; until [ -e go ]; do sleep 0.1; done; exec "$0"'
        job = self.begin("--survive", "sh", "-c", late, program("castaway"), chain=True)
        self.fault("kill", "nid0002")
        (self.folder / "go").touch()
        self.assert_shrinks(job, "nid0002")

    def test_a_killed_relay_costs_only_its_own_host(self):
        job = self.begin("--survive", program("castaway"), chain=True)
        os.kill(pid_on("nid0001", "keel-relay"), signal.SIGKILL)
        self.assert_shrinks(job, "nid0001")

    def test_a_killed_agent_costs_only_its_own_host(self):
        job = self.begin("--survive", program("castaway"), chain=True)
        os.kill(pid_on("nid0003", "keel-agent"), signal.SIGKILL)
        self.assert_shrinks(job, "nid0003")


class UnderSlurm(LosingTest):
    allocation = ["salloc", "-Q", "--no-kill", "-N4"]

    def test_a_partition_ends_a_plain_job(self):
        job = self.begin(*LITTERER, chain=True)
        self.fault("cut", "nid0001")
        self.assert_blames_only(job, "nid0001")

    def test_a_job_survives_an_inner_host_that_dies_and_is_marked_down(self):
        job = self.begin("--survive", program("castaway"), chain=True)
        self.fault("kill", "nid0002")
        run("scontrol", "update", "nodename=nid0002", "state=down", "reason=test", check=True)
        self.assert_shrinks(job, "nid0002")

    def test_a_job_that_slurm_suspends_loses_no_host(self):
        job = self.begin(*COUNTER, chain=True)
        number = run("squeue", "-h", "-o", "%i").stdout.strip()
        run("scontrol", "suspend", number, check=True)
        time.sleep(OUTLAST)
        run("scontrol", "resume", number, check=True)
        os.kill(pid_on("login", "keel"), signal.SIGUSR1)
        self.assert_counted(job, range(4))
