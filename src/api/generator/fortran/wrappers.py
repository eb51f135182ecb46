"""The C functions that Fortran calls, and their other names."""

import re
from dataclasses import replace

from ..source import indent
from .dummies import Dummy
from .interfaces import PREFIXES
from .procedures import Procedure

ATTRIBUTE_CALL = re.compile(r"(Comm|Type|Win)_[gs]et_attr|Attr_put|Attr_get")
PARTITIONED = re.compile(r"P(send|recv)_init")
HAS_BLOCKS = re.compile(r"gather|scatter|alltoall|reduce|scan", re.IGNORECASE)

PREDEFINED_CALLBACKS = {
    "null_copy_fn": "copy_nothing", "dup_fn": "copy_integer", "null_delete_fn": "delete_nothing",
    "conversion_fn_null": "convert_nothing", "conversion_fn_null_c": "convert_nothing",
    **{f"{kind}_{name}": function for kind in ("comm", "type", "win")
       for name, function in (("null_copy_fn", "copy_nothing"), ("dup_fn", "copy_address"),
                              ("null_delete_fn", "delete_nothing"))}}


def call(procedure: Procedure, prefix: str, dummies: list[Dummy]) -> str:
    """A C profiler sees the program's calls, and not those that a Fortran profiler passes on."""
    arguments = ", ".join(dummy.argument for dummy in dummies if dummy.argument)
    if found := ATTRIBUTE_CALL.fullmatch(procedure.name):
        verb = "get" if "get" in procedure.name else "set"
        return f"MPII_{found[1] or 'Comm'}_{verb}_attr({arguments}, ATTRIBUTE_INTEGER)"
    if procedure.name.startswith("Register_datarep"):
        return f"callbacks_{procedure.name.lower()}({prefix}{procedure.function.symbol}, {arguments})"
    return f"{prefix}{procedure.function.symbol}({arguments})"


def announcements(procedure: Procedure) -> list[str]:
    """Tells the library that the callbacks it was just given are Fortran's."""
    if "eyval" in procedure.name and "create" in procedure.name:
        key, is_of_mpi_1 = procedure.dummies[2].name, str(not procedure.is_in_f08).lower()
        return ["if (code == MPI_SUCCESS)", f"    callbacks_mark_key(*(int *){key}, {is_of_mpi_1});"]
    if procedure.name == "Grequest_start":
        return ["if (code == MPI_SUCCESS)", "    MPII_Grequest_set_lang_f77(*(int *)request);"]
    return []


def with_sections(procedure: Procedure) -> tuple[list[Dummy], list[str]]:
    """The dummies as mpi_f08 passes them, and the conditions under which a section cannot be used."""
    if procedure.is_lacking:
        return procedure.dummies, []
    dummies = [replace(dummy) for dummy in procedure.dummies]
    parameters = procedure.parameters
    can_stage = procedure.has_request and not PARTITIONED.match(procedure.name)
    sections = []
    for position, dummy in enumerate(dummies):
        if dummy.name == "buffer_addr":
            dummy.argument = dummy.name
        if not dummy.is_buffer:
            continue
        section = f"{dummy.name}_section"
        dummy.c_type, dummy.argument = "const struct descriptor *", f"{section}.address"
        is_counted = [c.base for c in parameters[position + 2:position + 3]] == ["MPI_Datatype"]
        if procedure.takes_only_addresses:
            dummy.argument = f"sentinel_address({dummy.name}->base)"
            continue
        is_written = str(not parameters[position].is_const).lower()
        if procedure.copies_sections:
            start = f"section_copied({dummy.name}, {is_written})"
        elif is_counted and not HAS_BLOCKS.search(procedure.name):
            count, datatype = dummies[position + 1:position + 3]
            buffer = f"{dummy.name}, {count.argument}, {datatype.argument}"
            start = (f"section_described_or_staged({buffer}, {is_written})" if can_stage
                     else f"section_described({buffer})")
            count.argument, datatype.argument = f"{section}.count", f"{section}.type"
        elif can_stage:
            start = f"section_staged({dummy.name}, {is_written})"
        else:
            start = f"section_as_it_is({dummy.name})"
        dummy.before = [f"struct section {section} RELEASED_BY(section_release) = {start};"]
        sections.append(section)
    if can_stage and sections:
        first, second = [*(f"&{section}" for section in sections), "NULL"][:2]
        request = dummies[-1]
        request.after = ["if (code == MPI_SUCCESS)",
                         f"    staging_hand_over(*(int *){request.name}, {first}, {second});"]
    return dummies, [f"{section}.refusal" for section in sections]


def error_owner(procedure: Procedure) -> str:
    """The handle whose error handler hears of a mistake in the call."""
    owners = [c for c in procedure.parameters if c.is_value and c.base in ("MPI_Comm", "MPI_Win", "MPI_File")]
    return f"*{owners[0].name}" if owners else "MPI_COMM_NULL"


def wrapper(procedure: Procedure, prefix: str, name: str, dummies: list[Dummy],
            refusals: list[str]) -> list[str]:
    parameters = [dummy.c_type + dummy.name for dummy in dummies if dummy.c_type]
    parameters += ["int *ierror"] if procedure.has_ierror else []
    parameters += [f"size_t {dummy.name}_length" for dummy in dummies if dummy.has_length]
    called = call(procedure, prefix, dummies)
    if procedure.has_ierror:
        for refusal in refusals:
            refuse = f'keel_refuse_buffer("{procedure.function.symbol}", {error_owner(procedure)}, {refusal})'
            called = f"{refusal} ? {refuse} : {called}"
        body = ["fortran_caller = __builtin_return_address(0);",
                *(line for dummy in dummies for line in dummy.before),
                f"int code = {called};",
                *(line for dummy in dummies for line in dummy.after), *announcements(procedure),
                "if (ierror)", "    *ierror = code;"]
    else:
        body = [f"return {called};" if procedure.is_function else f"{called};"]
    result = procedure.function.result if procedure.is_function else "void"
    return ["", f"EXPORTED {result} {symbol(name)}({', '.join(parameters) or 'void'})",
            "{", *indent(body), "}"]


def symbol(name: str) -> str:
    return name.lower() + "_"


def differs_in_f08(procedure: Procedure) -> bool:
    """Otherwise one wrapper serves all three bindings, since a handle's type holds just its integer."""
    detaches = any(dummy.name == "buffer_addr" for dummy in procedure.dummies)
    return procedure.is_large or procedure.has_buffer or detaches


def wrappers_file(procedures: list[Procedure]) -> list[str]:
    lines = ['#include "fortran/wrapper.h"']
    for procedure in procedures:
        for prefix in PREFIXES:
            if procedure.is_lacking:
                lines += ["", f"EXPORTED int {prefix}{procedure.function.symbol}(void);"]
            if not procedure.is_large:
                lines += wrapper(procedure, prefix, procedure.f90_name(prefix), procedure.dummies, [])
            if procedure.is_in_f08 and differs_in_f08(procedure):
                lines += wrapper(procedure, prefix, procedure.f08_name(prefix), *with_sections(procedure))
    return lines


def spellings(name: str) -> list[str]:
    """What other compilers, or gfortran with other flags, make of an external name."""
    return [name.lower(), name.lower() + "__", name.upper()]


def other_names(procedure: Procedure, prefix: str) -> dict[str, str]:
    f90, f08 = procedure.f90_name(prefix), procedure.f08_name(prefix)
    if procedure.is_large:  # as MPICH 4.0 has it
        return {symbol(f08.replace("_c_f08", "_f08") + "_large"): symbol(f08)}
    names = spellings(f90)
    if any(dummy.name == "baseptr" for dummy in procedure.dummies):
        names += [symbol(f90 + "_cptr"), *spellings(f90 + "_cptr")]
    if procedure.is_in_f08 and not differs_in_f08(procedure):
        names.append(symbol(f08))
    if procedure.name.startswith("Delete_error_"):  # MPICH 4.0's mpi_f08 has no X there
        names.append(symbol(f08.replace("MPIX", "MPI")))
    return dict.fromkeys(names, symbol(f90))


def aliases_script(procedures: list[Procedure]) -> list[str]:
    """Assignments for the linker."""
    aliases: dict[str, str] = {}
    for prefix in PREFIXES:
        for procedure in procedures:
            aliases.update(other_names(procedure, prefix))
        for name, function in {**PREDEFINED_CALLBACKS, "f_sync_reg": "do_nothing"}.items():
            name = f"{prefix}MPI_{name}"
            aliases.update(dict.fromkeys([symbol(name), *spellings(name)], f"keel_fortran_{function}"))
    for name, function in PREDEFINED_CALLBACKS.items():
        aliases[f"__mpi_f08_callbacks_MOD_mpi_{name}"] = f"keel_fortran_{function}"
    aliases.update(dict.fromkeys(["mpi_f_sync_reg_f08ts_", "pmpir_f_sync_reg_f08ts_"],
                                 "keel_fortran_do_nothing"))
    return [f"{alias} = {original};" for alias, original in aliases.items()]
