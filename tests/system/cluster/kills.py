"""The campaign of test_kills.py. The cluster is its own, so whatever is left there is a job's."""

import re
import resource
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from signal import SIGKILL, SIGTERM

from cluster.common import ClusterTest, live_processes
from harness import IS_LONG, SEED, extent
from judging import Fault, Judge
from killing import (AGREE, ALL_STAGES, FINALIZE, FINISHED, INIT, RESUMED, REVOKE, SHRINK, UNBORN, WORK, Fuse,
                     Outcome, Strike, Trial)
from plotting import HOSTS, RECOVERY, WORKS, Plotter

AT_ONCE = 12  # a job that fails mostly waits
FAULTS_SHOWN = 8
NEVER = 2**31 - 1
VICTIMS = ["rank", "agent", "relay", "launcher"]
PHASES = ["start-up", *WORKS, "revoke", "agree", "shrink", "shutdown"]


def phase_of(stage, work):
    names = {UNBORN: "start-up", INIT: "start-up", WORK: work, REVOKE: "revoke", AGREE: "agree",
             SHRINK: "shrink", RESUMED: work, FINALIZE: "shutdown", FINISHED: "shutdown"}
    return names[stage]


def traces():
    """The named Unix sockets and the shared and temporary files of every host."""
    found = set()
    for host in [Path(f"/proc/{pid}") for pid, name in live_processes().items() if name == "sshd"]:
        try:
            found |= set(re.findall(r"@\S+", (host / "net/unix").read_text()))
            found |= {path.name for path in [*host.glob("root/dev/shm/*"), *host.glob("root/run/host/*")]}
        except OSError:
            continue  # it served a login that has ended
    return found


class Campaign(ClusterTest):
    counts = Counter()
    totals = Counter()

    @classmethod
    def setUpClass(cls):
        cls.began = time.monotonic()
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))

    @classmethod
    def tearDownClass(cls):
        print(f"\n{'':10}" + "".join(f"{victim:>9}" for victim in VICTIMS))
        for phase in PHASES:
            print(f"{phase:10}" + "".join(f"{cls.counts[victim, phase]:9}" for victim in VICTIMS))
        print(f"{sum(cls.counts.values())} kills in {time.monotonic() - cls.began:.0f} s, with SEED={SEED}:",
              ", ".join(f"{count} {what}" for what, count in sorted(cls.totals.items())))

    def setUp(self):
        super().setUp()
        self.plot = Plotter(self.id())
        self.faults = []
        self.traces = traces()

    def processes(self):
        return {pid: name for pid, name in live_processes().items()
                if name.startswith(("keel", "quarry", "assassin", "tracer")) or name == "ssh"}

    def tearDown(self):
        shown = [f"BROKEN: {promise}\n{outcome}" for promise, outcome in self.faults[:FAULTS_SHOWN]]
        self.assertFalse(Counter(promise for promise, _ in self.faults), "\n".join(["", *shown]))
        super().tearDown()
        self.assertEqual(traces() - self.traces, set())

    def judge(self, outcome):
        """Returns the number of kills."""
        judge = Judge(outcome)
        try:
            judge.judge()
        except Fault as fault:
            self.faults.append((str(fault), outcome))
        kills = judge.kills()
        self.counts.update((victim, phase_of(stage, outcome.trial.work)) for victim, stage in kills)
        self.totals.update({"jobs": 1, f"kills on {outcome.trial.place}": len(kills),
                            "swept kills": outcome.has_struck and outcome.trial.strike.nanoseconds == 0})
        return len(kills)

    def run_all(self, trials):
        """A timer may outlast its rank and a call may not come, but not in all of many trials."""
        with ThreadPoolExecutor(AT_ONCE) as pool:
            kills = sum(map(self.judge, pool.map(Outcome, trials)))
        self.assertTrue(kills > 0 or len(trials) < 8, "nothing was killed")

    def run_at_random(self, make, places, count):
        self.run_all([make(places[i % len(places)]) for i in range(count)])

    def run_sweeps(self, trials, stages, most, is_exact=True):
        """Each trial first runs with no strike, to count its victim's calls."""
        spared = [replace(trial, strike=replace(trial.strike, call=NEVER)) for trial in trials]
        with ThreadPoolExecutor(AT_ONCE) as pool:
            censuses = list(pool.map(Outcome, spared))
        for census in censuses:
            self.judge(census)
            self.assertGreater(sum(census.calls), 0, census)
        sweeps = [self.plot.sweep(census, stages, most, is_exact) for census in censuses]
        self.run_all([trial for sweep in sweeps for trial in sweep])

    def test_ranks_swept_through_start_up_and_shutdown(self):
        modes = ["survive", "plain", "fatal"] if IS_LONG else ["survive", "plain"]
        trials = [self.plot.rank_for_sweep("shm", mode=mode) for mode in modes]
        self.run_sweeps(trials, [UNBORN, INIT, FINALIZE, FINISHED], extent(4, 400))

    def test_ranks_swept_through_work(self):
        works = [WORKS[(SEED + i) % len(WORKS)] for i in range(extent(2, 24))]
        trials = [self.plot.rank_for_sweep("shm", work=work) for work in works]
        self.run_sweeps(trials, [WORK], 60 if IS_LONG else 3)

    def test_ranks_swept_through_recovery(self):
        trials = [self.plot.rank_for_sweep_in_recovery() for _ in range(extent(1, 40))]
        self.run_sweeps(trials, RECOVERY, 40 if IS_LONG else 4)

    def test_ranks_at_random(self):
        self.run_at_random(self.plot.rank_by_timer, ["shm"], extent(20, 2200))

    def test_ranks_at_random_in_recovery(self):
        self.run_at_random(self.plot.ranks_by_timer_in_recovery, ["shm"], extent(12, 1500))

    def test_daemons_swept(self):
        strikes = [Strike("agent"), Strike("launcher"), Strike("launcher", signal=SIGTERM)]
        trials = [self.plot.trial("shm", size=3, strike=strike) for strike in strikes]
        self.run_sweeps(trials, [ALL_STAGES], extent(3, 700))

    def test_daemons_while_they_handle_a_death(self):
        modes = ["plain", "survive"] if IS_LONG else ["plain"]
        trials = [self.plot.trial("shm", mode=mode, strike=Strike(victim), fuses=(self.plot.first_death(1),))
                  for mode in modes for victim in ("agent", "launcher")]
        self.run_sweeps(trials, range(WORK, FINISHED + 1), extent(2, 80), is_exact=False)

    def test_daemons_at_random(self):
        self.run_at_random(self.plot.daemon_on_cue, ["shm"], extent(8, 400))

    def test_a_death_at_first_contact_takes_no_survivor_with_it_over_ucx(self):
        fuse = Fuse(rank=0, stage=WORK, point=6, nanoseconds=1000, signal=SIGKILL)
        self.run_all([Trial("parked", "survive", "ucx", seed=3018598394, fuses=(fuse,))] * extent(4, 300))

    def test_networks_at_random(self):
        self.run_at_random(self.plot.rank_by_timer, ["ofi", "ucx"], extent(2, 160))
        self.run_at_random(self.plot.ranks_by_timer_in_recovery, ["ofi", "ucx"], extent(0, 100))

    def test_networks_swept(self):
        trials = [self.plot.rank_for_sweep(place, mode="survive") for place in ("ofi", "ucx") if IS_LONG]
        for stages in [INIT], [WORK], [FINALIZE, FINISHED]:
            self.run_sweeps(trials, stages, extent(1, 20))

    def test_hosts_at_random(self):
        self.run_at_random(self.plot.rank_by_timer, ["hosts", "chain"], extent(0, 20))
        self.run_at_random(self.plot.daemon_on_cue, ["chain", "hosts"], extent(2, 50))

    def test_hosts_swept(self):
        strikes = [Strike(victim, host=host) for host in HOSTS[:2] for victim in ("agent", "relay")]
        trials = [self.plot.trial("chain", mode="survive", strike=strike) for strike in strikes if IS_LONG]
        self.run_sweeps(trials, [INIT], extent(1, 12))
        self.run_sweeps(trials, [UNBORN, FINALIZE, FINISHED], extent(1, 10))

    def test_a_failing_job_does_not_take_its_waits_for_a_lack_of_buffers(self):
        fuses = (Fuse(2, WORK, 1, 1000),)
        self.run_all([Trial("parked", "plain", seed=seed, fuses=fuses) for seed in (1, 2)])
