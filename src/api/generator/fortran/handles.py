"""The module procedures: comparisons of handles, and MPI_Sizeof. Binaries import them by MPICH's names."""

from typing import NamedTuple

HANDLES = ("MPI_Comm", "MPI_Datatype", "MPI_Errhandler", "MPI_File", "MPI_Group", "MPI_Info", "MPI_Message",
           "MPI_Op", "MPI_Request", "MPI_Session", "MPI_Win", "MPIX_Stream")


class Comparison(NamedTuple):
    name: str  # {type} is one of HANDLES, and {kind} the same without its prefix
    operator: str
    left_is_handle: bool = True
    right_is_handle: bool = True

    def name_for(self, handle: str) -> str:
        return self.name.format(type=handle, kind=handle.partition("_")[2])


F90_OPERATORS = [Comparison("{kind}eq", "=="), Comparison("{kind}neq", "/=")]
F08_OPERATORS = [Comparison("{type}_eq", "=="), Comparison("{type}_neq", "/="),
                 Comparison("{type}_f08_eq_f", "==", right_is_handle=False),
                 Comparison("{type}_f08_neq_f", "/=", right_is_handle=False),
                 Comparison("{type}_f_eq_f08", "==", left_is_handle=False),
                 Comparison("{type}_f_neq_f08", "/=", left_is_handle=False)]

SIZEOFS = {"character": "character(*)", "logical": "logical",
           **{f"xint{8 * size}": f"integer({size})" for size in (1, 2, 4, 8)},
           **{f"xreal{8 * size}": f"real({size})" for size in (4, 8, 16)},
           **{f"xcomplex{8 * size}": f"complex({size})" for size in (4, 8, 16)}}
FORMER_SIZES = {"ch": 1, "ch1": 1, "i1": 1, "i2": 2, "i": 4, "i4": 4, "l": 4, "l4": 4, "r": 4, "r4": 4,
                "i8": 8, "d": 8, "r8": 8, "cx": 8, "cx8": 8, "cx16": 16}


def types(comparisons: list[Comparison]) -> list[str]:
    lines = []
    for handle in HANDLES:
        lines += [f"  type, bind(C) :: {handle}", "    integer(c_int) :: MPI_VAL", "  end type"]
        for comparison in comparisons:
            name = comparison.name_for(handle)
            lines += [f"  interface operator({comparison.operator})", f"    module procedure {name}",
                      "  end interface"]
    return lines


def operators(comparisons: list[Comparison]) -> list[str]:
    lines = []
    for handle in HANDLES:
        for comparison in comparisons:
            lines.append(f"  elemental logical function {comparison.name_for(handle)}(a, b) result(holds)")
            values = []
            for name, is_handle in (("a", comparison.left_is_handle), ("b", comparison.right_is_handle)):
                lines.append(f"    {f'type({handle})' if is_handle else 'integer'}, intent(in) :: {name}")
                values.append(f"{name}%MPI_VAL" if is_handle else name)
            lines += [f"    holds = {values[0]} {comparison.operator} {values[1]}", "  end function"]
    return lines


def sizeof(name: str, declaration: str, size: str) -> list[str]:
    return [f"  subroutine MPI_Sizeof_{name}(x, size, ierror)", f"    {declaration}",
            "    integer, intent(out) :: size", "    integer, optional, intent(out) :: ierror",
            f"    size = {size}", "    if (present(ierror)) ierror = 0", "  end subroutine"]


def sizeof_interface() -> list[str]:
    return [f"    module procedure MPI_Sizeof_{name}" for name in SIZEOFS]


def sizeofs() -> list[str]:
    return [line for name, of_type in SIZEOFS.items()
            for line in sizeof(name, f"{of_type} :: x(..)", "storage_size(x) / 8")]


def former_sizeofs() -> list[str]:
    return [line for name, size in FORMER_SIZES.items() for shape in ("", "v")
            for line in sizeof(name + shape, "type(*) :: x", str(size))]
