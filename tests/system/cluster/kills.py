"""The campaign of test_kills.py. The cluster is its own, so whatever is left there is a job's."""

import random
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

from cluster.common import ClusterTest, live_processes
from harness import SEED, extent
from judging import Fault, Judge
from killing import (AGREE, ALL_STAGES, FINALIZE, FINISHED, HOSTS_OF_RANKS, INIT, RANKS, RESUMED, REVOKE, SHRINK,
                     THE_ASSASSINS, UNBORN, WORK, Fuse, Outcome, Strike, Trial)

AT_ONCE = 10  # a job that fails mostly waits
FAULTS_SHOWN = 12
WORKS = ["short", "long", "parked", "direct", "scheduled", "one-sided"]
MODES = ["survive"] * 5 + ["plain"] * 2 + ["fatal"]
POINTS_OF_WORK = 16
NEVER = 2**31 - 1
RECOVERY = [REVOKE, AGREE, SHRINK]
PHASES = ["start-up", *WORKS, "revoke", "agree", "shrink", "shutdown"]
HOSTS = sorted(set(HOSTS_OF_RANKS))


def phase_of(stage, work):
    names = {UNBORN: "start-up", INIT: "start-up", WORK: work, REVOKE: "revoke", AGREE: "agree",
             SHRINK: "shrink", RESUMED: work, FINALIZE: "shutdown", FINISHED: "shutdown"}
    return names[stage]


class Planner:
    """Makes up trials from the seed."""

    def __init__(self, name):
        self.dice = random.Random(f"{SEED} {name}")

    def trial(self, places, **fixed):
        chosen = {"work": self.dice.choice(WORKS), "mode": self.dice.choice(MODES),
                  "place": self.dice.choice(places), "seed": self.dice.randrange(2**32)}
        return Trial(**chosen | fixed)

    def nanoseconds(self, most=300_000):
        """Each order of magnitude is as likely as the next."""
        return round(1000 * (most / 1000) ** self.dice.random())

    def fuse(self, rank, stage, place="shm"):
        point = self.dice.randrange({WORK: POINTS_OF_WORK, RESUMED: POINTS_OF_WORK, INIT: 2}.get(stage, 1))
        is_slow = place != "shm" and stage == INIT and point == 0
        return Fuse(rank, stage, point, self.nanoseconds(300_000_000 if is_slow else 300_000))

    def first_death(self, rank):
        """It comes early in the work, so that the others have to recover."""
        return Fuse(rank, WORK, self.dice.randrange(POINTS_OF_WORK // 2), self.nanoseconds(20_000))

    def rank_at_random(self, places):
        trial = self.trial(places)
        stage = self.dice.choice([INIT, FINALIZE] + [WORK] * 8)
        return replace(trial, fuses=(self.fuse(self.dice.randrange(RANKS), stage, trial.place),))

    def deaths_in_recovery(self, places):
        first, *later = self.dice.sample(range(RANKS), self.dice.choice([2, 2, 3]))
        fuses = [self.fuse(rank, self.dice.choice(RECOVERY * 2 + [RESUMED, FINALIZE])) for rank in later]
        return self.trial(places, mode="survive", fuses=(self.first_death(first), *fuses))

    def daemon(self, places, **moment):
        if places == ["shm"]:
            return Strike(self.dice.choice(["agent", "launcher"]), **moment)
        victim = self.dice.choice(["agent", "agent", "relay", "relay", "launcher"])
        return Strike(victim, host="" if victim == "launcher" else self.dice.choice(HOSTS), **moment)

    def daemon_on_cue(self, places):
        stage = self.dice.choice([INIT, FINALIZE, *RECOVERY] + [WORK] * 6)
        fuses = [self.fuse(THE_ASSASSINS, stage)]
        trial = self.trial(places, strike=self.daemon(places, nanoseconds=self.nanoseconds()))
        if stage in RECOVERY:
            trial = replace(trial, mode="survive")
            fuses.append(self.first_death(self.dice.choice([1, 2])))
        return replace(trial, fuses=tuple(fuses))

    def sweep(self, census, stages, most, is_exact=True):
        """A trial for each call that the census saw in these stages, or for `most` that are evenly spread."""
        trial = census.trial
        counts = {stage: sum(census.calls) if stage == ALL_STAGES else census.calls[stage] for stage in stages}
        moments = [(stage, call + 1) for stage, count in counts.items() for call in range(count)]
        if len(moments) > most:
            offset = self.dice.random()
            moments = [moments[int((i + offset) * len(moments) / most)] for i in range(most)]
        return [replace(trial, strike=replace(trial.strike, stage=stage, call=call,
                                              nanoseconds=0 if is_exact else self.nanoseconds()))
                for stage, call in moments]


class Campaign(ClusterTest):
    counts = Counter()
    totals = Counter()

    @classmethod
    def setUpClass(cls):
        cls.began = time.monotonic()

    @classmethod
    def tearDownClass(cls):
        victims = ["rank", "agent", "relay", "launcher"]
        print(f"\n{'':10}" + "".join(f"{victim:>9}" for victim in victims))
        for phase in PHASES:
            print(f"{phase:10}" + "".join(f"{cls.counts[victim, phase]:9}" for victim in victims))
        print(f"{sum(cls.counts.values())} kills in {time.monotonic() - cls.began:.0f} s, with SEED={SEED}:",
              ", ".join(f"{count} {what}" for what, count in sorted(cls.totals.items())))

    def setUp(self):
        super().setUp()
        self.plan = Planner(self.id())
        self.faults = []
        self.before = self.traces()

    def processes(self):
        return {pid: name for pid, name in live_processes().items()
                if name.startswith(("keel", "quarry", "assassin")) or name == "ssh"}

    def traces(self):
        """The Unix sockets and the shared and temporary files of every host."""
        found = set()
        daemons = [pid for pid, name in live_processes().items() if name == "sshd"]
        for root in [Path(f"/proc/{pid}") for pid in daemons]:
            try:
                found |= {line.split()[-1] for line in (root / "net/unix").read_text().splitlines() if "@" in line}
                found |= {path.name for place in ("dev/shm", "run/host") for path in (root / "root" / place).iterdir()}
            except OSError:
                continue  # it served a login that has ended
        return found

    def tearDown(self):
        super().tearDown()
        self.assertEqual(self.traces() - self.before, set())
        promises = Counter(promise for promise, _ in self.faults)
        shown = "\n\n".join(f"BROKEN: {promise}\n{outcome}" for promise, outcome in self.faults[:FAULTS_SHOWN])
        self.assertFalse(promises, f"\n{shown}")

    def run_all(self, trials):
        with ThreadPoolExecutor(AT_ONCE) as pool:
            outcomes = list(pool.map(Outcome, trials))
        for outcome in outcomes:
            judge = Judge(outcome)
            try:
                judge.judge()
            except Fault as fault:
                self.faults.append((str(fault), outcome))
            kills = judge.kills()
            self.counts.update((victim, phase_of(stage, outcome.trial.work)) for victim, stage in kills)
            self.totals.update({"jobs": 1, f"kills on {outcome.trial.place}": len(kills),
                                "swept kills": outcome.has_struck and outcome.trial.strike.nanoseconds == 0})
        return outcomes

    def run_at_random(self, make, places, count):
        outcomes = self.run_all([make(places) for _ in range(count)])
        self.assertTrue(count < 8 or any(Judge(outcome).kills() for outcome in outcomes))

    def run_sweeps(self, trials, stages, most, is_exact=True):
        """Each trial first runs unharmed, to count its victim's calls."""
        censuses = self.run_all([replace(trial, strike=replace(trial.strike, call=NEVER)) for trial in trials])
        self.assertTrue(all(sum(census.calls) for census in censuses), "the assassin sees calls")
        self.run_all([trial for census in censuses for trial in self.plan.sweep(census, stages, most, is_exact)])

    def any_rank(self):
        return Strike(self.plan.dice.randrange(RANKS))

    def test_ranks_swept_through_start_up_and_shutdown(self):
        trials = [self.plan.trial(["shm"], mode=mode, strike=self.any_rank())
                  for mode in ["survive", "plain", "fatal"][:extent(2, 3)]]
        self.run_sweeps(trials, [UNBORN, INIT, FINALIZE, FINISHED], extent(4, 400))

    def test_ranks_swept_through_work(self):
        trials = [self.plan.trial(["shm"], work=WORKS[(SEED + i) % len(WORKS)], strike=self.any_rank())
                  for i in range(extent(2, 24))]
        self.run_sweeps(trials, [WORK], extent(3, 100))

    def test_ranks_swept_through_recovery(self):
        pairs = [self.plan.dice.sample(range(RANKS), 2) for _ in range(extent(1, 40))]
        trials = [self.plan.trial(["shm"], mode="survive", strike=Strike(second),
                                  fuses=(self.plan.first_death(first),)) for first, second in pairs]
        self.run_sweeps(trials, RECOVERY, extent(4, 40))

    def test_ranks_at_random(self):
        self.run_at_random(self.plan.rank_at_random, ["shm"], extent(24, 3000))

    def test_ranks_at_random_in_recovery(self):
        self.run_at_random(self.plan.deaths_in_recovery, ["shm"], extent(12, 1600))

    def test_agent_and_launcher_swept(self):
        trials = [self.plan.trial(["shm"], mode=mode, strike=Strike(victim))
                  for victim, mode in [("agent", "survive"), ("launcher", "plain")]]
        self.run_sweeps(trials, [ALL_STAGES], extent(5, 800))

    def test_agent_and_launcher_while_they_handle_a_death(self):
        trials = [self.plan.trial(["shm"], mode=mode, strike=Strike(victim), fuses=(self.plan.first_death(1),))
                  for mode in ["plain", "survive"][:extent(1, 2)] for victim in ("agent", "launcher")]
        self.run_sweeps(trials, range(WORK, FINISHED + 1), extent(2, 100), is_exact=False)

    def test_agent_and_launcher_at_random(self):
        self.run_at_random(self.plan.daemon_on_cue, ["shm"], extent(8, 500))

    def test_networks_at_random(self):
        for place in "ofi", "ucx":
            self.run_at_random(self.plan.rank_at_random, [place], extent(1, 100))
            self.run_at_random(self.plan.deaths_in_recovery, [place], extent(1, 50))

    def test_networks_swept(self):
        trials = [self.plan.trial([place], mode="survive", strike=self.any_rank())
                  for place in ["ofi", "ucx"][:extent(0, 2)]]
        for stages in [INIT], [WORK], [FINALIZE, FINISHED]:
            self.run_sweeps(trials, stages, extent(0, 20))

    def test_hosts_at_random(self):
        self.run_at_random(self.plan.rank_at_random, ["hosts", "chain"], extent(1, 30))
        self.run_at_random(self.plan.daemon_on_cue, ["hosts", "chain"], extent(2, 60))

    def test_hosts_swept(self):
        strikes = [Strike(victim, host=host) for host in HOSTS[:2] for victim in ("agent", "relay")]
        trials = [self.plan.trial(["chain"], mode="survive", strike=strike) for strike in strikes[:extent(1, 40)]]
        self.run_sweeps(trials, [INIT], extent(1, 20))
        self.run_sweeps(trials[:extent(0, 40)], [UNBORN, FINALIZE, FINISHED], extent(0, 15))

    def test_a_failing_job_does_not_take_its_waits_for_a_lack_of_buffers(self):
        self.run_all([Trial("parked", "plain", seed=seed, fuses=(Fuse(2, WORK, 1, 1000),)) for seed in (1, 2)])
