"""The generator of bindings, as the author of a table meets it."""

import shutil
import sys
import tempfile
import unittest
from pathlib import Path

from harness import SOURCE, run

API = SOURCE / "src" / "api"


class Generator(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.tree = Path(folder.name)
        self.tables = self.tree / "table"
        shutil.copytree(API / "table", self.tables, ignore=shutil.ignore_patterns("*.api"))

    def generate(self, rows):
        (self.tables / "chapter.api").write_bytes(rows.encode())
        generator = (sys.executable, "-B", "-m", "generator")
        return run(*generator, self.tree, "1.2.3", "--tables", self.tables, cwd=API)

    def test_one_row_gives_all_forms_however_its_file_was_saved(self):
        result = self.generate("\ufeff# A comment\r\n\r\n"
                               "Bcast(recv_buffer, root,\r\n\tcomm) -> bcast [nonblocking, persistent]\r\n")
        self.assertEqual(result.returncode, 0, result.stderr)
        header = (self.tree / "include" / "mpi.h").read_text()
        self.assertRegex(header, r"int MPI_Bcast\(void \*buf, int count, .*, int root, MPI_Comm comm\);")
        self.assertRegex(header, r"int PMPI_Ibcast_c\(.*, MPI_Count count, .*, MPI_Request \*request\);")
        self.assertRegex(header, r"int MPI_Bcast_init_c\(.*, MPI_Info info, MPI_Request \*request\);")

    def test_an_unchanged_file_is_not_written_again(self):
        self.generate("Barrier(comm) -> barrier\n")
        before = (self.tree / "include" / "mpi.h").stat().st_mtime_ns
        self.generate("Barrier(comm) -> other_barrier\n")
        self.assertEqual((self.tree / "include" / "mpi.h").stat().st_mtime_ns, before)
        self.assertIn("other_barrier", (self.tree / "generated" / "bindings" / "chapter.c").read_text())

    def test_a_mistake_is_named_with_its_line(self):
        for row, complaint in (("Barrier(com) -> barrier", "no kind 'com'"),
                               ("Barrier(comm)", "expected Name(parameters) -> core_function"),
                               ("Barrier(comm) -> barrier [quick]", "'quick' is none of the options"),
                               ("Send(send_buffer buf) -> send", "takes names for buf count datatype"),
                               ("Scatter(counts) -> scatter", "'counts' takes an [argument]"),
                               ("Fine(comm) -> again", "Fine is already declared")):
            with self.subTest(row):
                result = self.generate(f"Fine(comm) -> fine\n{row}\n")
                self.assertEqual(result.returncode, 1)
                self.assertIn("chapter.api:2: ", result.stderr)
                self.assertIn(complaint, result.stderr)
