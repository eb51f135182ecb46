"""The interface blocks of the modules mpi and mpi_f08."""

from dataclasses import replace

from .dummies import Dummy
from .procedures import Procedure

RESULTS = {"double": "double precision", "MPI_Aint": "integer(MPI_ADDRESS_KIND)", "int": "logical"}
PREFIXES = ("", "P")


def body(procedure: Procedure, name: str, dummies: list[Dummy], is_f08: bool) -> list[str]:
    keywords = [dummy.keyword for dummy in dummies]
    lines = []
    for dummy in sorted(dummies, key=lambda dummy: "count" in dummy.shape):  # a bound is declared first
        if is_f08:
            # An asynchronous dummy could not be given a section with a vector subscript.
            is_plain = procedure.copies_sections
            declared = dummy.f08.replace("asynchronous, intent(in)", "intent(in)") if is_plain else dummy.f08
            lines.append(f"{declared} :: {dummy.keyword}{dummy.f08_shape}")
        else:
            if dummy.f90.startswith("type(*)"):
                lines.append(f"!GCC$ attributes no_arg_check :: {dummy.keyword}")
            lines.append(f"{dummy.f90} :: {dummy.keyword}{dummy.shape}")
    if procedure.has_ierror:
        keywords.append("ierror")
        lines.append(f"integer{', optional' if is_f08 else ''}, intent(out) :: ierror")
    if procedure.is_function:
        lines.append(f"{RESULTS[procedure.function.result]} :: {name}")
    form = "function" if procedure.is_function else "subroutine"
    return [f"    {form} {name}({', '.join(keywords)})", "      import", "      implicit none",
            *("      " + line for line in lines), f"    end {form}"]


def of_module_mpi(procedures: list[Procedure]) -> list[str]:
    lines = []
    for procedure in procedures:
        if procedure.is_large:
            continue
        dummies = procedure.visible
        for name in map(procedure.f90_name, PREFIXES):
            if any(dummy.name == "baseptr" for dummy in dummies):
                pointed = [replace(dummy, f90=dummy.f08) if dummy.name == "baseptr" else dummy
                           for dummy in dummies]
                lines += [f"  interface {name}", *body(procedure, name + "_cptr", pointed, False)]
            else:
                lines.append("  interface")
            lines += [*body(procedure, name, dummies, False), "  end interface"]
    return lines


def signature(procedure: Procedure) -> list[str]:
    """As far as a generic name can tell. All three long kinds are the same."""
    return ["long" if "_KIND" in dummy.f08 else dummy.f08 for dummy in procedure.visible]


def of_module_f08(procedures: list[Procedure]) -> list[str]:
    by_name = {procedure.name: procedure for procedure in procedures}
    lines = []
    for procedure in procedures:
        plain = by_name[procedure.name.removesuffix("_c")]
        if not procedure.is_in_f08 or (procedure.is_large and signature(procedure) == signature(plain)):
            continue
        # The types of callbacks do not tell two procedures apart.
        has_callback = any(dummy.f90 == "external" for dummy in procedure.dummies)
        for prefix in PREFIXES:
            lines += [f"  interface {(procedure if has_callback else plain).f90_name(prefix)}",
                      *body(procedure, procedure.f08_name(prefix), procedure.visible, True),
                      "  end interface"]
    return lines
