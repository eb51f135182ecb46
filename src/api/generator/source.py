"""Reading the entries of a table, and writing generated files."""

from dataclasses import dataclass, field
from pathlib import Path

NOTICE = "/* Generated from Keel's API table. Edit the table, not this file. */"


class TableError(Exception):
    """A mistake in a table, told to its author."""


@dataclass
class Entry:
    """A line that starts at the margin, and the indented ones after it."""
    place: str  # FILE:LINE
    head: str
    body: list[str] = field(default_factory=list)


def read_entries(path: Path) -> list[Entry]:
    entries: list[Entry] = []
    for number, line in enumerate(path.read_text(encoding="utf-8-sig").splitlines(), start=1):
        content = line.partition("#")[0].strip()
        if not content:
            continue
        if line[0].isspace() and entries:
            entries[-1].body.append(content)
        else:
            entries.append(Entry(f"{path}:{number}", content))
    return entries


def split_commas(text: str) -> list[str]:
    """Splits at the commas that are outside all brackets."""
    pieces = [""]
    depth = 0
    for character in text:
        depth += (character in "([{") - (character in ")]}")
        if character == "," and depth == 0:
            pieces.append("")
        else:
            pieces[-1] += character
    return [piece.strip() for piece in pieces if piece.strip()]


def indent(lines: list[str]) -> list[str]:
    return ["    " + line for line in lines]


def write_lines(path: Path, lines: list[str], notice: str = NOTICE) -> None:
    """Leaves an unchanged file alone, so that nothing is recompiled for it."""
    text = "\n".join([notice, *lines, ""])
    if path.exists() and path.read_text() == text:
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
