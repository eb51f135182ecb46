"""The named constants of Fortran, which have the values of MPICH's ABI."""

from ctypes import c_int32

from ..constants import Constant, Group

OWN = {"MPI_INTEGER_KIND": 4, "MPI_ADDRESS_KIND": 8, "MPI_COUNT_KIND": 8, "MPI_OFFSET_KIND": 8,
       "MPI_STATUS_SIZE": 5, "MPI_SOURCE": 3, "MPI_TAG": 4, "MPI_ERROR": 5}
ONLY_IN_C = ("tool_", "fortran_status", "address", "predefined_callback", "omitted_argument")


def value_of(constant: Constant, group: Group) -> int:
    value = c_int32(int(constant.values["mpich"], 0)).value
    if constant.name.startswith("MPI_MAX_") and group.name == "limit":
        return value - 1  # no terminator
    if group.name == "keyval" and constant.name != "MPI_KEYVAL_INVALID":
        return value + 1  # asks for the value instead of its address
    return value


def members(group: Group) -> list[Constant]:
    return [constant for constant in group.of("mpich") if not constant.name.startswith(("MPI_T_", "MPIR_"))]


def handle_type(group: Group) -> str:
    """Empty if the constants are not handles."""
    if group.name == "stream":
        return "MPIX_Stream"
    return group.c_type if group.form == "handle" else ""


def declaration(name: str, value: int) -> str:
    """Valid in both fixed and free form."""
    kind = "(8)" if name == "MPI_DISPLACEMENT_CURRENT" else ""
    return f"      integer{kind}, parameter :: {name}={value}"


def numbers(groups: list[Group]) -> list[str]:
    values = {constant.name: value_of(constant, group)
              for group in groups if not handle_type(group) and not group.name.startswith(ONLY_IN_C)
              for constant in members(group)}
    return [declaration(name, value) for name, value in {**OWN, **values}.items()]


def integer_handles(groups: list[Group]) -> list[str]:
    return [declaration(constant.name, value_of(constant, group))
            for group in groups if handle_type(group) for constant in members(group)]


def typed_handles(groups: list[Group]) -> list[str]:
    return [f"  type({handle_type(group)}), parameter :: {constant.name} = "
            f"{handle_type(group)}({value_of(constant, group)})"
            for group in groups if handle_type(group) for constant in members(group)]
