"""python3 -m generator BUILD_TREE, from src/api."""

import sys
from pathlib import Path

from .constants import core_header, read_constants
from .source import TableError, write_lines

TABLES = Path(__file__).resolve().parents[1] / "table"

try:
    write_lines(Path(sys.argv[1]) / "generated/base/constants.h",
                core_header(read_constants(TABLES / "constants.txt")))
except TableError as error:
    sys.exit(str(error))
