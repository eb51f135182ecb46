"""The table of constants, and the header that gives them to the core."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from .source import TableError, read_lines

ABIS = ("standard", "mpich")


@dataclass
class Constant:
    name: str
    core: str
    values: dict[str, str]  # by ABI; one that lacks the constant is left out
    c_type: str  # empty for int

    @property
    def stem(self) -> str:
        return self.name.removeprefix("MPI_")

    def expression(self, value: str) -> str:
        if self.c_type:
            return f"(({self.c_type}){value})"
        return f"({value})" if value.startswith("-") else value


@dataclass
class Group:
    name: str
    form: str  # "handle", "enum" or empty
    c_type: str
    constants: list[Constant] = field(default_factory=list)

    def of(self, abi: str) -> list[Constant]:
        return [constant for constant in self.constants if abi in constant.values]


def read_constants(path: Path) -> dict[str, Group]:
    groups: list[Group] = []
    for line in read_lines(path):
        if heading := re.fullmatch(r"\[(\w+)\](?: +(handle|enum) +(\w+))?", line.text):
            groups.append(Group(heading[1], heading[2] or "", heading[3] or ""))
        elif groups and (row := re.fullmatch(r"(\w+)\s+(\S+)\s+(\S+)\s*(.*)", line.text)):
            name, standard, mpich, c_type = row.groups()
            values = {abi: value for abi, value in zip(ABIS, (standard, mpich))
                      if value != "-" and not value.startswith("(")}
            group = groups[-1]
            group.constants.append(Constant(name, standard.strip("()"), values, c_type or group.c_type))
        else:
            raise TableError(f"{line.place}: expected [group] or NAME STANDARD MPICH")
    return {group.name: group for group in groups}


def core_header(groups: dict[str, Group]) -> list[str]:
    """base/constants.h: whatever needs none of mpi.h's types, and HANDLE_X for each handle MPI_X."""
    lines = ["#pragma once"]
    for group in groups.values():
        for constant in group.constants:
            if group.form == "handle":
                lines.append(f"#define HANDLE_{constant.stem} {constant.core}")
            elif group.form == "enum" or constant.c_type == "MPI_Offset":
                lines.append(f"#define {constant.name} ({constant.core})")
            elif "MPI_" not in constant.c_type:
                lines.append(f"#define {constant.name} {constant.expression(constant.core)}")
    return lines
