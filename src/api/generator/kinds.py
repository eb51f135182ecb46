"""Kinds of parameter: templates of C that say how an argument reaches the core, and how a result returns."""

import re
from dataclasses import dataclass

from .source import Entry, TableError

FIELDS = ("c", "local", "do", "check", "else", "pass", "then", "always", "owner", "show")

# The integer types that differ between a function and its _c variant.
PLAIN_TYPES = {"count": "int", "displacement": "int", "aint": "MPI_Aint"}
LARGE_TYPES = {"count": "MPI_Count", "displacement": "MPI_Aint", "aint": "MPI_Count"}

Steps = list[tuple[str, str]]  # a field and its text, in the order written


@dataclass
class Kind:
    name: str
    default_names: list[str]
    steps: Steps

    def mentions(self, variable: str) -> bool:
        return any(re.search(rf"\${variable}(?![A-Za-z])", text) for _, text in self.steps)


def substitute(text: str, values: dict[str, str]) -> str:
    """Fills in $name and $1, and leaves unknown ones for later. An underscore ends a name."""
    return re.sub(r"\$([A-Za-z]+|\d)", lambda found: values.get(found[1], found[0]), text)


def parse_steps(entry: Entry) -> Steps:
    steps = []
    for line in entry.body:
        field, *text = line.split(maxsplit=1)
        if field not in FIELDS:
            raise TableError(f"{entry.place}: '{field}' is none of a kind's fields: {', '.join(FIELDS)}")
        steps.append((field, "".join(text)))
    return steps


def parse_kinds(entry: Entry) -> list[Kind]:
    """`kind NAME DEFAULT_NAME... [for WORD...]` is one kind, or one for each word."""
    heading, _, family = entry.head.removeprefix("kind").partition(" for ")
    kinds = []
    for word in family.split() or [""]:
        values = {"each": word, "Each": word.capitalize(), "EACH": word.upper()}
        name, *default_names = substitute(heading, values).split()
        steps = [(field, substitute(text, values)) for field, text in parse_steps(entry)]
        kinds.append(Kind(name, default_names or [name], steps))
    return kinds
