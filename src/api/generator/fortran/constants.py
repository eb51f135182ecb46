"""The named constants of Fortran, which have the values of MPICH's ABI."""

from ctypes import c_int32

from ..constants import Constant, Group

OWN = {"MPI_INTEGER_KIND": 4, "MPI_ADDRESS_KIND": 8, "MPI_COUNT_KIND": 8, "MPI_OFFSET_KIND": 8,
       "MPI_STATUS_SIZE": 5, "MPI_SOURCE": 3, "MPI_TAG": 4, "MPI_ERROR": 5}
ONLY_IN_C = ("tool_", "fortran_status", "address", "predefined_callback", "omitted_argument", "stream")


def value_of(constant: Constant, group: Group) -> int:
    value = c_int32(int(constant.values["mpich"], 0)).value
    if constant.name.startswith("MPI_MAX_") and group.name == "limit":
        return value - 1  # no terminator
    if group.name == "keyval" and constant.name != "MPI_KEYVAL_INVALID":
        return value + 1  # asks for the value instead of its address
    return value


def declaration(name: str, value: int) -> str:
    """Valid in both fixed and free form."""
    kind = "(8)" if name == "MPI_DISPLACEMENT_CURRENT" else ""
    return f"      integer{kind}, parameter :: {name}={value}"


def numbers(groups: list[Group]) -> list[str]:
    values = {constant.name: value_of(constant, group)
              for group in groups if group.form != "handle" and not group.name.startswith(ONLY_IN_C)
              for constant in group.of("mpich") if not constant.name.startswith("MPI_T_")}
    return [declaration(name, value) for name, value in {**OWN, **values}.items()]


def integer_handles(groups: list[Group]) -> list[str]:
    return [declaration(constant.name, value_of(constant, group))
            for group in groups if group.form == "handle" for constant in group.of("mpich")]


def typed_handles(groups: list[Group]) -> list[str]:
    return [f"  type({group.c_type}), parameter :: {constant.name} = "
            f"{group.c_type}({value_of(constant, group)})"
            for group in groups if group.form == "handle" for constant in group.of("mpich")]
