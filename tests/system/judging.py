"""What must be true of a job in which something was killed: docs/failures.md and docs/running.md as code."""

import re
from collections import defaultdict
from signal import SIGKILL, SIGSEGV, SIGTERM

from killing import FINALIZE, FINISHED, UNBORN

ENDINGS = {SIGKILL: ("killed", 128 + SIGKILL), SIGSEGV: ("app-segfault", 128 + SIGSEGV)}
DEATH = re.compile(r"(?m)^keel: rank (\d+) on (\S+) was killed by .*; going on without it +\[(\S+)\]$")
LOSS = re.compile(r"(?m)^keel: (.*); going on without (\d+) ranks? +\[(?:agent-lost|node-failure)\]$")
LINE = re.compile(r"(\d) (members|agreed|done) (\d+) ([\d/]+)")


class Fault(Exception):
    pass


def require(condition, promise):
    if not condition:
        raise Fault(promise)


class Judge:
    def __init__(self, outcome):
        self.outcome = outcome
        self.trial = trial = outcome.trial
        self.struck = trial.strike.victim if outcome.has_struck else None
        self.doomed = {fuse.rank: ENDINGS[fuse.signal] for fuse in trial.fuses if fuse.rank >= 0}
        if isinstance(self.struck, int):
            self.doomed[self.struck] = ENDINGS[trial.strike.signal]
        is_host_lost = self.struck in ("agent", "relay")
        self.lost_host = (trial.strike.host or trial.host_of(0)) if is_host_lost else None
        self.ranks = set(range(trial.size))
        self.lost = {rank for rank in self.ranks if trial.host_of(rank) == self.lost_host}
        self.announced = {int(rank) for rank, _, _ in DEATH.findall(outcome.errors)}
        self.said = defaultdict(dict)  # for each kind of line and round, each rank's value

    def judge(self):
        outcome = self.outcome
        require(not outcome.hang, "the job ends, with all its processes")
        require(not outcome.litter, f"no file is left: {outcome.litter}")
        require("SEED=" not in outcome.errors, "the ranks' data is right")
        self.check_output()
        self.check_notices()
        is_interrupted = self.struck == "launcher" and self.trial.strike.signal == SIGTERM
        if self.struck == "launcher" and not (is_interrupted and outcome.report):
            require(not is_interrupted or not any(outcome.stages), "an interrupted job has a report")
            return
        require(self.trial.is_spread or not outcome.has_stragglers, "no process outlives the launcher")
        require(outcome.report and outcome.report["status"] == outcome.status, "the report has the status")
        if outcome.status == 0:
            self.check_success()
        else:
            self.check_failure()

    def check_output(self):
        lines = self.outcome.output.splitlines()
        for line in lines:
            match = LINE.fullmatch(line)
            require(match, f"the output is the program's: {line!r}")
            rank, kind, round, value = match.groups()
            require(int(rank) not in self.said[kind, round], "no line comes twice")
            self.said[kind, round][int(rank)] = value
        for (kind, _), values in self.said.items():
            require(len(set(values.values())) == 1, "all ranks, dead ones too, get one result")
            for members in values.values() if kind == "members" else ():
                left_out = {rank for rank in self.ranks if not int(members) >> rank & 1}
                require(left_out <= self.mortals(), "a shrink leaves out only the dead")

    def mortals(self):
        """The launcher passes SIGTERM on to all."""
        return self.ranks if self.trial.strike.signal == SIGTERM else {*self.doomed, *self.lost}

    def check_notices(self):
        notices = DEATH.findall(self.outcome.errors)
        for rank, host, cause in notices:
            require(int(rank) in self.doomed, "only victims are announced")
            require((host, cause) == (self.trial.host_of(int(rank)), self.doomed[int(rank)][0]),
                    "a notice has the host and the cause")
        require(len(notices) == len(self.announced), "a death is announced once")
        for words, _ in LOSS.findall(self.outcome.errors):
            require(self.lost_host and self.lost_host in words, "only the victim's host is given up")

    def check_success(self):
        outcome = self.outcome
        require(outcome.report["cause"] == "none", "a success has no cause")
        require(not LOSS.sub("", DEATH.sub("", outcome.errors)).strip(), "a success says only who has died")
        dead = self.announced | (self.lost if LOSS.search(outcome.errors) else set())
        require(self.trial.mode != "plain" or not dead, "only --survive goes on")
        require(not isinstance(self.struck, int) or self.struck in dead, "a rank's death is noticed")
        for rank in self.ranks - dead:
            require(outcome.stages[rank] == FINISHED, "the others finish")
            require(all(rank in values for values in self.said.values()) and ("done", "0") in self.said,
                    "all their output arrives")

    def check_failure(self):
        outcome, report = self.outcome, self.outcome.report
        text = LOSS.sub("", DEATH.sub("", outcome.errors)).strip()
        require(text.startswith("keel: ") and text.count("keel: ") == 1 and len(text.splitlines()) <= 24,
                "there is one short report")
        require(f"[{report['cause']}]" in text, "it names the cause")
        if report["cause"] == "interrupted":
            require(self.struck == "launcher" and report["status"] == 128 + SIGTERM, "it was interrupted")
        elif report["rank"] is None:
            self.check_lost_host(report)
        else:
            self.check_lost_rank(report)

    def check_lost_rank(self, report):
        rank = report["rank"]
        require(rank in self.doomed and report["node"] == self.trial.host_of(rank), "a victim is blamed")
        require((report["cause"], report["status"]) == self.doomed[rank], "its death is the cause")
        may_be_ending = self.trial.strike.signal == SIGTERM
        require(self.trial.mode != "survive" or self.outcome.stages[rank] >= FINALIZE or may_be_ending,
                "a death before MPI_Finalize is survived")

    def check_lost_host(self, report):
        require(self.lost_host and report["node"] == self.lost_host, "the victim's host is blamed")
        has_started = any(stage != UNBORN for stage in self.outcome.stages)
        endings = {("agent-lost", 128 + SIGKILL)} if self.struck == "agent" else {("node-failure", 1)}
        if self.trial.is_spread and not has_started:
            endings.add(("ssh-launch-failed", 1))
        require((report["cause"], report["status"]) in endings, "its loss is the cause")
        has_started_there = any(self.outcome.stages[rank] != UNBORN for rank in self.lost)
        require(self.trial.mode != "survive" or not self.trial.is_spread or not has_started_there,
                "the loss of a host is survived once its ranks have started")

    def kills(self):
        """The victim and the stage of each kill that is known to have happened."""
        outcome = self.outcome
        found = []
        if self.struck is not None:
            found.append(("rank" if isinstance(self.struck, int) else self.struck, outcome.struck_stage))
        named = self.announced | {(outcome.report or {}).get("rank")}
        return found + [("rank", outcome.stages[rank]) for rank in {*self.doomed} & named - {self.struck}]
