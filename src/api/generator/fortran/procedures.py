"""Which functions Fortran has, and under which names."""

import re
from dataclasses import dataclass

from ..bindings import declarations
from ..table import Function
from .dummies import OF_MPI_1, Declaration, Dummy, dummy_of, parse
from .lacking import unread_dummies

ONLY_IN_C = re.compile(r"T_.*|.*_(c2f|f2c|toint|fromint)|Status_(c2f08|f082c|f2f08|f082f)")
EXTENSIONS_ONLY_IN_C = re.compile(r"Grequest_.*|.*_x|Type_iov.*")
ADDRESS_ONLY = re.compile(r"Get_address|Free_mem|Win_detach|Fetch_and_op|Compare_and_swap|.*_end")
KEEPS_BUFFER = re.compile(r"(Put|Get|Accumulate|Get_accumulate|Win_create|.*_begin|.*attach(_buffer)?)(_c)?")


@dataclass
class Procedure:
    function: Function
    parameters: list[Declaration]
    dummies: list[Dummy]

    @property
    def name(self) -> str:
        return self.function.name

    @property
    def is_large(self) -> bool:
        return self.name.endswith("_c")

    @property
    def is_in_f08(self) -> bool:
        return self.name not in OF_MPI_1

    @property
    def is_lacking(self) -> bool:
        return bool(unread_dummies(self.function))

    @property
    def has_buffer(self) -> bool:
        return any(dummy.is_buffer for dummy in self.dummies)

    @property
    def has_request(self) -> bool:
        return bool(self.parameters) and self.parameters[-1].base == "MPI_Request"

    @property
    def takes_only_addresses(self) -> bool:
        return bool(ADDRESS_ONLY.fullmatch(self.name))

    @property
    def copies_sections(self) -> bool:
        """It is done with its buffers when it returns."""
        return not (self.has_request or self.takes_only_addresses or KEEPS_BUFFER.fullmatch(self.name))

    @property
    def has_ierror(self) -> bool:
        return not self.is_function and self.name != "Pcontrol"

    @property
    def is_function(self) -> bool:
        """As in MPICH, the answers about GPUs come back in ierror."""
        return bool(self.function.result) and not self.name.startswith("Query_")

    @property
    def visible(self) -> list[Dummy]:
        return [dummy for dummy in self.dummies if dummy.c_type]

    def f90_name(self, prefix: str) -> str:
        return prefix + self.function.symbol

    def f08_name(self, prefix: str) -> str:
        """MPICH's profiling names have an R, as in PMPIR_Send_f08ts."""
        family, _, name = self.function.symbol.partition("_")
        return f"{prefix}{family}{'R' if prefix else ''}_{name}_f08{'ts' if self.has_buffer else ''}"


def is_in_fortran(function: Function) -> bool:
    if {"extension", "undeclared"} <= function.options:
        return bool(unread_dummies(function))
    if "extension" in function.options:
        return not EXTENSIONS_ONLY_IN_C.fullmatch(function.name)
    return not ONLY_IN_C.fullmatch(function.name) and "internal" not in function.options


def procedures_of(functions: list[Function]) -> list[Procedure]:
    procedures = []
    for function in filter(is_in_fortran, functions):
        parameters = [parse(text) for text in declarations(function) if text != "..."]
        dummies = unread_dummies(function) or [dummy_of(c, function.name) for c in parameters]
        procedures.append(Procedure(function, parameters, dummies))
    return procedures
