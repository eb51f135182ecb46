"""Keel's headers agree with MPICH's own, for both ABIs: constants, types, layouts and prototypes."""

import os
import platform
import re
import tempfile
import unittest
from pathlib import Path

from harness import TREE, run

OURS = TREE / "include" / "mpi.h"
OURS_STANDARD = TREE / "include" / "mpi_abi" / "mpi.h"
UPSTREAM = Path(os.environ.get("PEERS", "/opt/peers")) / "mpich" / "include"
DEBIAN = Path(f"/usr/include/{platform.machine()}-linux-gnu/mpich/mpi.h")

OWN_VALUES = {"MPIX_FT"}  # MPICH lacks it
SYMBOLIC = re.compile(r"\w*DUP_FN|\w*_SPEC")  # addresses, which only the loader knows
DECLARATION = re.compile(r"^(?:(?:__extension__ )?typedef |\w+ P?MPIX?_\w+\()[^;{]*;", re.MULTILINE)
LAYOUT = ["sizeof(MPI_Status)", *(f"offsetof(MPI_Status, MPI_{name})" for name in ("SOURCE", "TAG", "ERROR"))]


def constants_in(header):
    names = re.findall(r"^(?:#define|   ) (MPIX?_[A-Z0-9_]+) ", header.read_text(), re.MULTILINE)
    return [name for name in names if not SYMBOLIC.fullmatch(name) and name not in OWN_VALUES]


class Headers(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def compile(self, header, text, *flags):
        source = self.folder / "probe.c"
        source.write_text(f'#include "{header}"\n{text}\n')
        result = run("cc", f"-I{header.parent}", *flags, source, "-o", self.folder / "probe")
        self.assertEqual(result.returncode, 0, result.stderr)

    def values(self, header, expressions):
        prints = "".join(f'printf("%lld\\n", (long long)({expression}));\n' for expression in expressions)
        self.compile(header, f"#include <stddef.h>\n#include <stdio.h>\nint main(void) {{\n{prints}}}")
        return dict(zip(expressions, run(self.folder / "probe").stdout.split(), strict=True))

    def words_of(self, header):
        if not header.exists():
            self.skipTest(f"{header} is not installed")
        return set(re.findall(r"\w+", run("cc", "-E", "-dD", f"-I{header.parent}", header).stdout))

    def check_values(self, ours, theirs, names):
        self.assertGreater(len(names), 300)
        self.assertEqual(self.values(ours, names + LAYOUT), self.values(theirs, names + LAYOUT))

    def check_declarations(self, ours, theirs, apart_from):
        """C lets a typedef or a function be declared again only with the same type."""
        self.words_of(theirs)
        declarations = [text for text in DECLARATION.findall(ours.read_text())
                        if not re.search(apart_from, text)]
        self.assertGreater(len(declarations), 200)
        self.compile(theirs, "#include <stdint.h>\n" + "\n".join(declarations), "-std=c11", "-fsyntax-only")

    def test_constants_are_those_of_mpich_5(self):
        self.words_of(UPSTREAM / "mpi.h")
        self.check_values(OURS, UPSTREAM / "mpi.h", constants_in(OURS))

    def test_no_constant_of_mpich_5_is_missing(self):
        self.words_of(UPSTREAM / "mpi.h")
        wanted = set(re.findall(r"(?m)^#define (MPI_[A-Z0-9_]+) ", (UPSTREAM / "mpi.h").read_text()))
        self.assertEqual(wanted - self.words_of(OURS), set())

    def test_fortrans_status_is_laid_out_as_mpichs(self):
        self.words_of(UPSTREAM / "mpi.h")
        layout = [expression.replace("MPI_Status", "MPI_F08_status") for expression in LAYOUT]
        self.assertEqual(self.values(OURS, layout), self.values(UPSTREAM / "mpi.h", layout))

    def test_constants_are_those_of_debians_mpich_where_it_has_them(self):
        # Its version is lower, it was built without MPI_INTEGER16, and 5.0 renumbered a split type.
        known = self.words_of(DEBIAN) - {"MPI_VERSION", "MPI_SUBVERSION", "MPI_INTEGER16",
                                         "MPIX_COMM_TYPE_NEIGHBORHOOD"}
        self.check_values(OURS, DEBIAN, [name for name in constants_in(OURS) if name in known])

    def test_constants_are_those_of_the_standard_abi_and_none_is_missing(self):
        theirs = UPSTREAM / "mpi_abi.h"
        wanted = {word for word in self.words_of(theirs) if re.fullmatch(r"MPI_[A-Z0-9_]+", word)}
        self.assertEqual(wanted - self.words_of(OURS_STANDARD) - {"MPI_H_ABI"}, set())
        standard = [name for name in constants_in(OURS_STANDARD) if not name.startswith("MPIX_ERR_")]
        self.check_values(OURS_STANDARD, theirs, standard)

    def test_types_and_prototypes_are_those_of_mpich_5(self):
        # Two functions that MPI-3 removed never got the const that Keel gives their arrays.
        # MPICH hides its conversions of handles behind macros.
        self.check_declarations(OURS, UPSTREAM / "mpi.h",
                                apart_from=r"MPI_Type_(hindexed|struct)\(|(?<!File|atus)_(c2f|f2c)\(")

    def test_types_and_prototypes_are_those_of_the_standard_abi(self):
        # The tags behind the tool interface's handles are the MPI Forum's, from which MPICH 5.0's differ.
        self.check_declarations(OURS_STANDARD, UPSTREAM / "mpi_abi.h", apart_from=r"\bMPI_T_")

    def test_headers_are_clean_in_old_and_new_c_and_cxx(self):
        text = "#if defined(MPICH) || !KEEL\n#error\n#endif\n"
        for header in (OURS, OURS_STANDARD):
            for language, standard in (("c", "c89"), ("c", "c99"), ("c++", "c++11"), ("c++", "c++17")):
                with self.subTest(header=header, standard=standard):
                    self.compile(header, text, "-x", language, f"-std={standard}", "-pedantic", "-Wall",
                                 "-Wextra", "-Werror", "-fsyntax-only")
