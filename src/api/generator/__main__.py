"""python3 -m generator BUILD_TREE VERSION, from src/api."""

import argparse
import sys
from pathlib import Path

from .bindings import bindings_file
from .constants import ABIS, read_constants
from .fortran import write_fortran
from .headers import API, core_header, extensions_header, public_header
from .source import TableError, write_lines
from .table import Function, Table, read_table
from .translation import names_table, translation_header

PUBLIC_HEADERS = {"mpich": "include/mpi.h", "standard": "include/mpi_abi/mpi.h"}


def read_chapters(folder: Path) -> dict[str, Table]:
    shared = Table()
    for path in sorted(folder.glob("*.kinds")):
        shared = read_table(path, shared)
    return {path.stem: read_table(path, shared) for path in sorted(folder.glob("*.api"))}


def all_functions(chapters: dict[str, Table]) -> list[Function]:
    functions: dict[str, Function] = {}
    for table in chapters.values():
        for function in table.functions:
            first = functions.setdefault(function.symbol, function)
            if first is not function:
                raise TableError(f"{function.place}: {function.name} is already declared at {first.place}")
    return [functions[name] for name in sorted(functions)]


def generate(tables: Path, tree: Path, version: str) -> None:
    groups = list(read_constants(tables / "constants.txt").values())
    chapters = read_chapters(tables)
    functions = all_functions(chapters)
    write_lines(tree / "generated/base/constants.h", core_header(groups))
    for name, table in chapters.items():
        write_lines(tree / f"generated/bindings/{name}.c", bindings_file(table))
    for abi in ABIS:
        write_lines(tree / f"generated/{abi}/abi_constants.h", translation_header(abi, groups))
        write_lines(tree / f"generated/{abi}/abi_names.h", names_table(abi, groups))
        write_lines(tree / PUBLIC_HEADERS[abi], public_header(abi, groups, functions, version))
        write_lines((tree / PUBLIC_HEADERS[abi]).with_name("mpi-ext.h"), extensions_header())
    write_fortran(tree, groups, chapters)


def main() -> None:
    parser = argparse.ArgumentParser(prog="generator", description="Writes MPI's headers and C bindings.")
    parser.add_argument("tree", type=Path, help="the build tree")
    parser.add_argument("version", help="Keel's, such as 1.2.3")
    parser.add_argument("--tables", type=Path, default=API / "table", help="the folder of tables")
    options = parser.parse_args()
    try:
        generate(options.tables, options.tree, options.version)
    except TableError as error:
        sys.exit(str(error))


main()
