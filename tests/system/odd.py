"""Text that is syntax to shells, printf, Slurm, JSON or terminals, and is not UTF-8 either."""

import os
import re
import shutil

from harness import TREE

ODD = os.fsdecode(b"-a b'c\"d$(touch x)`touch y`;%s%n%j,!!e\n\\f*{1,2}#~\t\xc3\xa9\xff\x1b[2J\xc2\x9b\\")
SHOWN = "-a b'c\"d$(touch x)`touch y`;%s%n%j,!!e?\\f*{1,2}#~?é??[2J??\\"  # in a report


def steers_a_terminal(output):
    return re.search(rb"[\x00-\x09\x0b-\x1f\x7f]|\xc2[\x80-\x9f]", output)


def copy_tree(place):
    """Returns the `keel` of the copy."""
    for part in "bin", "lib":
        shutil.copytree(TREE / part, place / part, symlinks=True)
    return place / "bin" / "keel"
