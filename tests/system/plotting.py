"""Chooses whom to kill, and when, from a seed."""

import random
from dataclasses import replace
from signal import SIGKILL, SIGSEGV, SIGTERM

from harness import SEED
from killing import (AGREE, ALL_STAGES, FINALIZE, HOSTS_OF_RANKS, INIT, RESUMED, REVOKE, SHRINK,
                     THE_ASSASSINS, WORK, Fuse, Strike, Trial)

WORKS = ["short", "long", "parked", "direct", "scheduled", "one-sided"]
MODES = ["survive"] * 5 + ["plain"] * 2 + ["fatal"]
SIZES = [2, 3, 4, 4, 7]  # two ranks have a core each, and the tree of an agreement among seven has two levels
RECOVERY = [REVOKE, AGREE, SHRINK]
HOSTS = sorted(set(HOSTS_OF_RANKS))
POINTS = {WORK: 16, RESUMED: 16, INIT: 2}


class Plotter:
    def __init__(self, name):
        self.dice = random.Random(f"{SEED} {name}")

    def trial(self, place, least_size=2, **fixed):
        chosen = {"work": self.dice.choice(WORKS), "mode": self.dice.choice(MODES), "place": place,
                  "seed": self.dice.randrange(2**32)}
        if place == "shm":
            chosen["size"] = max(least_size, self.dice.choice(SIZES))
        return Trial(**chosen | fixed)

    def nanoseconds(self, most=300_000):
        """Each order of magnitude is as likely as the next."""
        return round(1000 * (most / 1000) ** self.dice.random())

    def fuse(self, rank, stage, place):
        """SIGSEGV runs Keel's handler first, wherever it has found the rank."""
        point = self.dice.randrange(POINTS.get(stage, 1))
        opens_network = place != "shm" and stage == INIT and point == 0
        signal = SIGSEGV if place == "shm" and self.dice.random() < 0.06 else SIGKILL
        return Fuse(rank, stage, point, self.nanoseconds(300_000_000 if opens_network else 300_000), signal)

    def first_death(self, rank):
        """It comes early in the work, so that the others have to recover."""
        return Fuse(rank, WORK, self.dice.randrange(POINTS[WORK] // 2), self.nanoseconds(20_000))

    def rank_by_timer(self, place):
        trial = self.trial(place)
        stage = self.dice.choice([INIT, FINALIZE] + [WORK] * 8)
        return replace(trial, fuses=(self.fuse(self.dice.randrange(trial.size), stage, place),))

    def ranks_by_timer_in_recovery(self, place):
        trial = self.trial(place, least_size=3, mode="survive")
        first, *later = self.dice.sample(range(trial.size), self.dice.randint(2, min(trial.size - 1, 4)))
        stages = RECOVERY * 2 + [RESUMED, FINALIZE]
        fuses = [self.fuse(rank, self.dice.choice(stages), place) for rank in later]
        return replace(trial, fuses=(self.first_death(first), *fuses))

    def rank_for_sweep(self, place, **fixed):
        trial = self.trial(place, **fixed)
        return replace(trial, strike=Strike(self.dice.randrange(trial.size)))

    def rank_for_sweep_in_recovery(self):
        trial = self.trial("shm", least_size=3, mode="survive")
        first, second = self.dice.sample(range(trial.size), 2)
        return replace(trial, strike=Strike(second), fuses=(self.first_death(first),))

    def daemon(self, place):
        if place == "shm":
            return self.dice.choice([Strike("agent"), Strike("launcher"), Strike("launcher", signal=SIGTERM)])
        victim = self.dice.choice(["agent", "agent", "relay", "relay", "launcher"])
        return Strike(victim, host="" if victim == "launcher" else self.dice.choice(HOSTS))

    def daemon_on_cue(self, place):
        stage = self.dice.choice([INIT, FINALIZE, *RECOVERY] + [WORK] * 6)
        fuses = [self.fuse(THE_ASSASSINS, stage, place)]
        trial = self.trial(place, strike=replace(self.daemon(place), nanoseconds=self.nanoseconds()))
        if stage in RECOVERY:
            trial = replace(trial, mode="survive")
            fuses.append(self.first_death(1))
        return replace(trial, fuses=tuple(fuses))

    def sweep(self, census, stages, most, is_exact):
        """A trial for each call that the census saw in these stages, or for `most` that are evenly spread."""
        moments = [(stage, call + 1) for stage in stages
                   for call in range(sum(census.calls) if stage == ALL_STAGES else census.calls[stage])]
        if len(moments) > most:
            offset = self.dice.random()
            moments = [moments[int((i + offset) * len(moments) / most)] for i in range(most)]
        strikes = [replace(census.trial.strike, stage=stage, call=call,
                           nanoseconds=0 if is_exact else self.nanoseconds()) for stage, call in moments]
        return [replace(census.trial, strike=strike) for strike in strikes]
