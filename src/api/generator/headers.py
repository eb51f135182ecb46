"""The headers that programs include, and the one that gives the core its constants."""

from pathlib import Path
from string import Template

from .bindings import prototype
from .constants import Group
from .table import Function

API = Path(__file__).resolve().parents[1]


def core_header(groups: list[Group]) -> list[str]:
    """base/constants.h: whatever needs none of mpi.h's types, and HANDLE_X for each handle MPI_X."""
    lines = ["#pragma once"]
    for group in groups:
        for constant in group.constants:
            if group.form == "handle":
                lines.append(f"#define HANDLE_{constant.stem} {constant.core}")
            elif group.form == "enum" or constant.c_type == "MPI_Offset":
                lines.append(f"#define {constant.name} ({constant.core})")
            elif "MPI_" not in constant.c_type:
                lines.append(f"#define {constant.name} {constant.expression(constant.core)}")
    return lines


def public_constants(group: Group, abi: str) -> list[str]:
    if group.form == "enum":
        members = ",\n".join(f"    {constant.name} = {constant.values[abi]}" for constant in group.of(abi))
        return [f"typedef enum {group.c_type} {{", members, f"}} {group.c_type};"]
    lines = []
    for constant in group.of(abi):
        if constant.values[abi] == "extern":
            lines.append(f"extern {constant.c_type} const {constant.name};")
        else:
            lines.append(f"#define {constant.name} {constant.expression(constant.values[abi])}")
    return lines


def pasted(path: Path) -> str:
    """A header that the bindings include too, without its opening comment and guard."""
    return path.read_text().partition("#pragma once\n")[2].strip()


def public_header(abi: str, groups: list[Group], functions: list[Function], version: str) -> list[str]:
    major, minor, patch = map(int, version.split("."))
    constants = [line for group in groups for line in ["", *public_constants(group, abi)]]
    left_out = {"undeclared", "internal"} if abi == "mpich" else {"undeclared", "mpich"}
    functions = [function for function in functions if function.options.isdisjoint(left_out)]
    prototypes = [prototype(function, prefix) + ";" for prefix in ("", "P") for function in functions]
    return Template((API / "header/mpi.h.in").read_text()).substitute(
        abi=abi,
        version=version,
        version_number=major * 10000 + minor * 100 + patch,
        types=pasted(API / abi / "types.h"),
        callbacks=pasted(API / "header/callbacks.h"),
        tool_callbacks=pasted(API / "header/tool_callbacks.h"),
        constants="\n".join(constants).strip(),
        functions="\n".join(prototypes),
    ).splitlines()


def extensions_header() -> list[str]:
    return (API / "header/mpi-ext.h").read_text().splitlines()
