"""The Fortran bindings, derived from the C prototypes. See src/fortran/README.md."""

from pathlib import Path
from string import Template

from ..constants import Group
from ..headers import API
from ..source import write_lines
from ..table import Table
from . import constants, handles, interfaces, wrappers
from .procedures import procedures_of

NOTICE = "! Generated from Keel's API table. Edit the table, not this file."
TEMPLATES = API.parent / "fortran"


def write_fortran(tree: Path, groups: list[Group], chapters: dict[str, Table]) -> None:
    folder = tree / "generated/fortran"
    procedures = {name: procedures_of(table.functions) for name, table in chapters.items()}
    for name, of_chapter in procedures.items():
        write_lines(folder / f"{name}.c", wrappers.wrappers_file(of_chapter))
    everything = [procedure for of_chapter in procedures.values() for procedure in of_chapter]
    write_lines(folder / "aliases.ld", wrappers.aliases_script(everything))

    declared = [procedure for procedure in everything if not procedure.is_lacking]
    parts = {"numbers": constants.numbers(groups),
             "integer_handles": constants.integer_handles(groups),
             "typed_handles": constants.typed_handles(groups),
             "handle_types": handles.types(handles.F08_OPERATORS),
             "handle_operators": handles.operators(handles.F08_OPERATORS),
             "former_handle_types": handles.types(handles.F90_OPERATORS),
             "former_handle_operators": handles.operators(handles.F90_OPERATORS),
             "sizeof_interface": handles.sizeof_interface(),
             "sizeofs": handles.sizeofs(),
             "former_sizeofs": handles.former_sizeofs(),
             "f90_interfaces": interfaces.of_module_mpi(declared),
             "f08_interfaces": interfaces.of_module_f08(declared)}
    texts = {name: "\n".join(lines) for name, lines in parts.items()}
    texts["common_blocks"] = (TEMPLATES / "common_blocks.in").read_text().rstrip()
    for name, target in (("mpif.h", tree / "include"), ("modules.f90", folder)):
        text = Template((TEMPLATES / f"{name}.in").read_text()).substitute(texts)
        write_lines(target / name, text.splitlines(), NOTICE)
