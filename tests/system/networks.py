"""What the tests of networks share: choosing one, and reading what KEEL_COUNTERS prints."""

import re

from harness import SOURCE, TREE

PROFILES = ["cxi", "verbs", "efa"]


def on_network(name):
    """The words that go before a command. See tools/on-network for the names."""
    return ["env", f"TREE={TREE}", "KEEL_COUNTERS=yes", SOURCE / "tools" / "on-network", name]


def counters(report):
    """Each rank's counters by name, in the order of the ranks."""
    lines = re.findall(r"^keel: rank (\d+):((?: \w+=\d+)+)$", report, re.MULTILINE)
    return [{name: int(value) for name, value in re.findall(r"(\w+)=(\d+)", line)}
            for _, line in sorted(lines, key=lambda found: int(found[0]))]
