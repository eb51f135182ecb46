"""What the tests of hangs share: the program that waits in many ways, and its lines."""

from harness import SOURCE, program

HANGS = program("hangs")


def line_of(mark):
    lines = (SOURCE / "tests" / "programs" / "hangs.c").read_text().splitlines()
    return next(number for number, line in enumerate(lines, start=1) if f"/* {mark} */" in line)


def at(mark):
    return f"at hangs.c:{line_of(mark)}"
