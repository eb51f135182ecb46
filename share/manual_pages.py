"""Writes TREE/share/man/man1 from the help of the programs in TREE/bin: manual_pages.py TREE VERSION

A help text is blocks between blank lines. The first is the usage. In the others, a line that begins in the
first column is prose, or the heading of a list if it ends with a colon. An item of a list is indented by two
columns, and its description follows after two spaces or on lines that are indented further.
"""

import os
import re
import shutil
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path


@dataclass
class Item:
    term: str = ""
    description: str = ""


@dataclass
class Page:
    name: str
    summary: str
    help: str


def help_of(program: Path, *arguments: str) -> str:
    return subprocess.run([program, *arguments], check=True, stdout=subprocess.PIPE, text=True).stdout


def read_items(lines: list[str]) -> list[Item]:
    items: list[Item] = []
    for line in lines:
        if line.startswith("   "):
            items[-1].description += " " + line.strip()
        elif line.startswith("  "):
            if not items or items[-1].description:  # otherwise a long term goes on
                items.append(Item())
            term, _, items[-1].description = line.strip().partition("  ")
            items[-1].term += " " + term
    return [Item(item.term.strip(), item.description.strip()) for item in items]


def escaped(text: str) -> str:
    text = text.replace("\\", r"\e").replace("'", r"\(aq").replace("~", r"\(ti")
    text = re.sub(r"(?<![\w-])-[\w-]*", lambda flag: flag[0].replace("-", r"\-"), text)
    text = re.sub(r"`([^`]*)`", r"\\fB\1\\fR", text)
    return r"\&" + text if text.startswith(".") else text


def term_as_roff(term: str) -> str:
    """Flags and the first word are in bold."""
    words = term.split()
    return " ".join(escaped(f"`{word}`" if word.startswith("-") or word == words[0] else word)
                    for word in words)


def block_as_roff(block: str) -> list[str]:
    lines = block.splitlines()
    prose = [line for line in lines if not line.startswith(" ")]
    if len(prose) == 1 and prose[0].endswith(":"):
        roff = [f'.SS "{escaped(prose[0][:-1].replace("`", ""))}"']
    else:
        roff = [".PP"] if prose else []
        for line in prose:
            roff += [escaped(line), ".br"] if line.startswith("Example: ") else [escaped(line)]
    for item in read_items(lines):
        roff += [".TP", term_as_roff(item.term), escaped(item.description)]
    return roff


def today() -> str:
    return time.strftime("%Y-%m-%d", time.gmtime(float(os.environ.get("SOURCE_DATE_EPOCH", time.time()))))


def page_as_roff(page: Page, version: str, others: list[str]) -> str:
    usage, *blocks = page.help.strip().split("\n\n")
    forms = [escaped(form.strip()) for form in usage.removeprefix("Usage:").splitlines()]
    description = [line for block in blocks for line in block_as_roff(block)]
    return "\n".join([
        f'.TH {page.name.upper()} 1 {today()} "Keel {version}" "Keel Manual"', ".nh", ".ad l",
        ".SH NAME", rf"{page.name} \- {escaped(page.summary)}",
        ".SH SYNOPSIS", "\n.br\n".join(forms),
        ".SH DESCRIPTION", *description[1:],  # a section begins a paragraph by itself
        '.SH "SEE ALSO"', ",\n".join(rf"\fB{name}\fR(1)" for name in others),
        ".PP", r"The whole manual is in \fIshare/doc/keel\fR, in the folder that \fBkeel info\fR shows.", ""])


def collect_pages(programs: Path) -> list[Page]:
    keel = programs / "keel"
    overview = help_of(keel, "--help")
    pages = [Page("keel", "an MPI library and launcher", overview)]
    for command in read_items(overview.splitlines()):
        pages.append(Page(f"keel-{command.term}", command.description, help_of(keel, command.term, "--help")))
    for program in sorted(programs.glob("mpi*")):
        if program.samefile(keel):
            pages.append(Page(program.name, "start an MPI job with Keel", help_of(program, "--help")))
        else:
            text = help_of(program, "-showme:help")
            pages.append(Page(program.name, "compile and link MPI programs with Keel", text))
    return pages


def main(tree: Path, version: str) -> None:
    pages = collect_pages(tree / "bin")
    folder = tree / "share" / "man" / "man1"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    for page in pages:
        others = [other.name for other in pages if other is not page and other.name.startswith("keel")]
        (folder / f"{page.name}.1").write_text(page_as_roff(page, version, others))


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2])
