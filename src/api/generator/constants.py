"""The table of constants and predefined handles."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from .source import TableError, read_entries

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
    for entry in read_entries(path):
        if heading := re.fullmatch(r"\[(\w+)\](?: +(handle|enum) +(\w+))?", entry.head):
            groups.append(Group(heading[1], heading[2] or "", heading[3] or ""))
        elif groups and (row := re.fullmatch(r"(\w+)\s+(\S+)\s+(\S+)\s*(.*)", entry.head)):
            name, standard, mpich, c_type = row.groups()
            values = {abi: value for abi, value in zip(ABIS, (standard, mpich))
                      if value != "-" and not value.startswith("(")}
            group = groups[-1]
            group.constants.append(Constant(name, standard.strip("()"), values, c_type or group.c_type))
        else:
            raise TableError(f"{entry.place}: expected [group] or NAME STANDARD MPICH")
    return {group.name: group for group in groups}
