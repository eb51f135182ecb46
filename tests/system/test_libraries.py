"""What the two libraries show to the outside: names, dependencies and ident strings."""

import re
import tempfile
import unittest
from pathlib import Path

from harness import TREE, run

MPICH = TREE / "lib" / "libmpi.so.12"
STANDARD = TREE / "lib" / "libmpi_abi.so.1"
HEADERS = {MPICH: TREE / "include" / "mpi.h", STANDARD: TREE / "include" / "mpi_abi" / "mpi.h"}

# MPICH's extensions that only have to resolve, and what libraries of other languages' bindings import.
UNDECLARED = re.compile(r"P?MPIX_(Async_\w+|Stream_(?!progress)\w+|Threadcomm_\w+|\w+_enqueue(_c)?)"
                        r"|P?MPIX_Comm_get_stream|P?MPIX_\w+_notify\w*|MPII_\w+|MPIR_(fortran|F|Err)_\w+"
                        r"|MPI_F_(ARGVS?_NULL|ERRCODES_IGNORE)|mpirinitf_|impi_\w+|keel_(re|stage)\w+")
# What a sanitizer or the counting of lines adds.
INSTRUMENTS = re.compile(r"^__odr_asan|__llvm_pr|^lprof")


def exported(library):
    """Each name with its address and nm's letter for its kind."""
    rows = [line.split() for line in run("nm", "-D", "--defined-only", library).stdout.splitlines()]
    return {name: (address, kind) for address, kind, name in rows if not INSTRUMENTS.search(name)}


def dynamic_entries(library, tag):
    return re.findall(rf"\({tag}\).*\[(.*)\]", run("readelf", "-d", library).stdout)


class Libraries(unittest.TestCase):
    def test_they_export_what_their_headers_declare_and_nothing_else(self):
        for library, header in HEADERS.items():
            text = header.read_text()
            functions = re.findall(r"^\w+ (\w+)\(", text, re.MULTILINE)
            variables = re.findall(r"^extern .*\b(\w+);", text, re.MULTILINE)
            self.assertIn("MPI_Send_c", functions)
            names = {name for name in exported(library) if library != MPICH or not UNDECLARED.fullmatch(name)}
            self.assertEqual(names, {*functions, *variables})

    def test_each_function_is_another_name_for_its_pmpi_twin(self):
        for library in HEADERS:
            symbols = exported(library)
            for name in filter(re.compile(r"MPIX?_([A-Z]|T_)[a-z]").match, symbols):
                address, kind = symbols[name]
                # gcc's link-time optimiser drops the weakness, which the loader ignores anyway.
                self.assertIn(kind, ("W", "T"), name)
                self.assertEqual(symbols["P" + name], (address, "T"), name)

    def test_they_never_call_their_own_mpi_names(self):
        for library in HEADERS:
            relocations = run("readelf", "-rW", library).stdout
            self.assertIn("malloc", relocations)
            self.assertEqual(re.findall(r"\bP?MPIX?_[A-Z][a-z]\w*", relocations), [])

    def test_they_need_libc_alone(self):
        allowed = r"^(libc\.so|ld-linux|lib\w+san\.so)"
        for library in HEADERS:
            self.assertEqual(dynamic_entries(library, "SONAME"), [library.name])
            for name in dynamic_entries(library, "NEEDED"):
                self.assertRegex(name, allowed)

    def test_vendors_names_lead_to_the_same_file(self):
        for name in ("libmpi.so", "libmpich.so.12", "libmpi_gnu_123.so.12", "libmpi_cray.so.12"):
            self.assertTrue((TREE / "lib" / name).samefile(MPICH), name)

    def test_ident_strings_survive_stripping(self):
        for library in HEADERS:
            with tempfile.TemporaryDirectory() as folder:
                stripped = Path(folder) / library.name
                run("strip", "--strip-all", "-o", stripped, library, check=True)
                strings = dict(re.findall(rb"\$(Keel\w+): ([ -#%-~]+) \$", stripped.read_bytes()))
            self.assertRegex(strings[b"KeelVersion"], rb"^\d+\.\d+\.\d+$")
            self.assertRegex(strings[b"KeelBuild"], rb"^\w+, \w+ \d.*, revision \w+$")
