"""Reading the lines of a table, and writing generated files."""

from dataclasses import dataclass
from pathlib import Path

NOTICE = "/* Generated from Keel's API table. Edit the table, not this file. */"


class TableError(Exception):
    """A mistake in a table, told to its author."""


@dataclass
class Line:
    text: str
    place: str  # FILE:NUMBER


def read_lines(path: Path) -> list[Line]:
    """The lines without blank ones and comments. An indented line is joined to the one before."""
    lines: list[Line] = []
    for number, text in enumerate(path.read_text(encoding="utf-8-sig").splitlines(), start=1):
        content = text.partition("#")[0].strip()
        if not content:
            continue
        if text[0].isspace() and lines:
            lines[-1].text += " " + content
        else:
            lines.append(Line(content, f"{path}:{number}"))
    return lines


def write_lines(path: Path, lines: list[str]) -> None:
    """Leaves an unchanged file alone, so that nothing is recompiled for it."""
    text = "\n".join([NOTICE, *lines, ""])
    if path.exists() and path.read_text() == text:
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
