"""What the bindings know of one ABI's constants: their values, their names, and the core's for them."""

from .constants import Constant, Group
from .source import TableError, indent

# Groups that are only lists, or whose members combine as bits.
NOT_CHOICES = {"limit", "version", "fortran_status", "special_value", "file_mode", "window_assertion"}

# gcc searches a sparse switch by halves, which is too slow for the datatype of every message.
LONGEST_HANDLE_SWITCH = 16


def switch(signature: str, pairs: list[tuple[str, str]], otherwise: str) -> list[str]:
    """A function of `value`. Of two names for one value, the first counts."""
    cases: dict[str, str] = {}
    for value, result in pairs:
        cases.setdefault(value, result)
    body = [f"case {value}: return {result};" for value, result in cases.items()]
    return ["", f"static inline {signature}", "{",
            *indent(["switch (value) {", *body, f"default: return {otherwise};", "}"]), "}"]


def hashed_lookup(signature: str, handles: list[Constant], abi: str) -> list[str]:
    """A function from a handle to its index, by a table in which no two handles share a slot."""
    slots: dict[int, tuple[int, str]] = {}
    for handle in handles:
        value = int(handle.values[abi], 0)
        entry = (value, handle.core)
        if slots.setdefault((value ^ value >> 24) & 0xFF, entry) != entry:
            raise TableError(f"{handle.name} needs a slot that another handle has: change the hash")
    rows = [f"[{slot}] = {{{value:#x}, {index}}}," for slot, (value, index) in sorted(slots.items())]
    body = ["static const struct { uint32_t handle, index; } slots[256] = {", *indent(rows), "};",
            "uint32_t slot = (value ^ value >> 24) & 0xff;",
            "return likely(slots[slot].handle == value) ? slots[slot].index : 0;"]
    return ["", f"static inline {signature}", "{", *indent(body), "}"]


def handle_functions(group: Group, abi: str) -> list[str]:
    """Between predefined handles and indices. What is null or not predefined gives 0."""
    handles = group.of(abi)[1:]
    to_index = f"uint32_t {group.name}_predefined_index(uint32_t value)"
    if len(handles) > LONGEST_HANDLE_SWITCH:
        lines = hashed_lookup(to_index, handles, abi)
    else:
        lines = switch(to_index, [(handle.values[abi], handle.core) for handle in handles], "0")
    return lines + switch(f"uint32_t {group.name}_predefined_handle(uint32_t value)",
                          [(handle.core, handle.values[abi]) for handle in handles], "0")


def choice_functions(group: Group, abi: str) -> list[str]:
    pairs = [(constant.values[abi], constant.core) for constant in group.of(abi)]
    return (switch(f"int {group.name}_from_abi(int value)", pairs, "NO_SUCH_CONSTANT")
            + switch(f"int {group.name}_to_abi(int value)", [(core, own) for own, core in pairs], "value"))


def translation_header(abi: str, groups: list[Group]) -> list[str]:
    """abi_constants.h: ABI_X for each MPI_X, and functions that translate the members of a group."""
    lines = ["#pragma once", "#include <stdint.h>", '#include "base/compiler.h"',
             "enum { NO_SUCH_CONSTANT = INT32_MIN };"]
    lines.append(f"#define ABI_IS_{abi.upper()} 1")
    for group in groups:
        if group.form == "enum":
            members = ", ".join(f"ABI_{constant.stem} = {constant.values[abi]}" for constant in group.of(abi))
            lines.append(f"typedef enum {{ {members} }} {group.c_type};")
            continue
        for constant in group.of(abi):
            if constant.values[abi] != "extern":
                lines.append(f"#define ABI_{constant.stem} {constant.expression(constant.values[abi])}")
    for group in groups:
        if abi == "mpich" and (group.form == "handle" or group.name == "keyval"):
            lines += handle_functions(group, abi)
        if group.name not in NOT_CHOICES and not any(constant.c_type for constant in group.constants):
            lines += choice_functions(group, abi)
    return lines


def names_table(abi: str, groups: list[Group]) -> list[str]:
    """abi_names.h: the rows of the table by which an error message names the arguments of a call."""
    return [f'{{"{group.name}", "{constant.name}", (int64_t)ABI_{constant.stem}}},'
            for group in groups if group.name not in NOT_CHOICES | {"predefined_callback"}
            for constant in group.of(abi) if constant.values[abi] != "extern" and group.form != "enum"]
