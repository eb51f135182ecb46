"""Writes the reduction kernels that kernels.h declares: python3 kernels.py DIRECTORY.

A kernel is a plain loop that the compiler vectorises. Formats that an operation treats alike share one.
"""

import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from textwrap import indent


@dataclass(frozen=True)
class Number:
    """A format of formats.h, worked on as `c_type`. Without a loader or a storer, its bytes are copied."""

    name: str
    c_type: str
    size: int
    is_vectorised: bool = True
    loader: str = ""
    storer: str = ""

    def load(self, variable: str, address: str) -> str:
        if self.loader:
            return f"{self.c_type} {variable} = {self.loader}({address});"
        return f"{self.c_type} {variable};\nmemcpy(&{variable}, {address}, {self.size});"

    def store(self, address: str, value: str) -> str:
        if self.storer:
            return f"{self.storer}({address}, {value});"
        return f"memcpy({address}, &({self.c_type}){{{value}}}, {self.size});"


@dataclass(frozen=True)
class Kernel:
    name: str
    step: int  # bytes from one value to the next
    body: str  # computes the value at `o` from those at `l` and `r`
    is_vectorised: bool = False


Table = dict[tuple[str, str], Kernel]  # by operation and format

SIGNED = {bits: Number(f"int{bits}", f"int{bits}_t", bits // 8) for bits in (8, 16, 32, 64)}
UNSIGNED = {bits: Number(f"uint{bits}", f"uint{bits}_t", bits // 8) for bits in (8, 16, 32, 64)}
SIGNED[128] = Number("int128", "__int128", 16, is_vectorised=False)
UINT128 = Number("uint128", "unsigned __int128", 16, is_vectorised=False)

HALF = Number("half", "float", 2, is_vectorised=False, loader="half_load", storer="half_store")
BFLOAT = Number("bfloat", "float", 2, is_vectorised=False, loader="bfloat_load", storer="bfloat_store")
FLOAT = Number("float", "float", 4)
DOUBLE = Number("double", "double", 8)
LONG_DOUBLE = Number("long_double", "long double", 16, is_vectorised=False, storer="long_double_store")
QUAD = Number("quad", "quad", 16, is_vectorised=False)

PAIRS = [(value, SIGNED[32]) for value in (SIGNED[16], SIGNED[32], SIGNED[64], FLOAT, DOUBLE, LONG_DOUBLE)]
PAIRS += [(FLOAT, FLOAT), (DOUBLE, DOUBLE)]

# Computed without a sign, so that overflow wraps. `1u *` keeps narrow operands from being promoted to int.
WRAPPING = {"sum": "a + b", "prod": "1u * a * b"}
ORDERING = {"min": "a < b ? a : b", "max": "a > b ? a : b"}
BITWISE = {"band": "a & b", "bor": "a | b", "bxor": "a ^ b"}
LOGICAL = {"land": "(a != 0) & (b != 0)", "lor": "(a != 0) | (b != 0)", "lxor": "(a != 0) ^ (b != 0)"}

# Of two NaNs the processor returns its first operand, and the compiler may swap them: so it gets only one.
FLOATING = {
    "sum": "a + (a != a ? 0 : b)",
    "prod": "a * (a != a ? 0 : b)",
    "min": "((a != a) | (a < b)) ? a : b",
    "max": "((a != a) | (a > b)) ? a : b",
}

X86_TARGETS = {"avx2": "avx2", "avx512": "avx512f,avx512bw,avx512dq,avx512vl"}


def elementwise(op: str, number: Number, expression: str, is_vectorised: bool = True) -> Kernel:
    lines = [number.load("a", "l"), number.load("b", "r"), number.store("o", expression)]
    name = f"{op}_{number.name}"
    return Kernel(name, number.size, "\n".join(lines), is_vectorised and number.is_vectorised)


def complex_product(part: Number) -> Kernel:
    lines = [
        part.load("a", "l"),
        part.load("ai", f"l + {part.size}"),
        part.load("b", "r"),
        part.load("bi", f"r + {part.size}"),
        part.store("o", "a * b - ai * bi"),
        part.store(f"o + {part.size}", "a * bi + ai * b"),
    ]
    return Kernel(f"prod_{part.name}_complex", 2 * part.size, "\n".join(lines))


def round_up(size: int, unit: int) -> int:
    return -(-size // unit) * unit


def location(op: str, value: Number, index: Number, is_padded: bool) -> Kernel:
    """The better value and its index; of equal values, the lower index. A NaN is better than any number."""
    index_at = round_up(value.size, index.size if is_padded else 1)
    step = round_up(index_at + index.size, max(value.size, index.size) if is_padded else 1)
    better = "a < b" if op == "minloc" else "a > b"
    equal = "a == b"
    if value not in SIGNED.values():
        better += " || (a != a && b == b)"
        equal += " || (a != a && b != b)"
    lines = [
        value.load("a", "l"),
        index.load("i", f"l + {index_at}"),
        value.load("b", "r"),
        index.load("j", f"r + {index_at}"),
        f"bool left_wins = {better} || (({equal}) && i < j);",
        value.store("o", "left_wins ? a : b"),
        index.store(f"o + {index_at}", "left_wins ? i : j"),
    ]
    return Kernel(f"{op}_{value.name}_{index.name}_{step}", step, "\n".join(lines))


def integer_kernels() -> Table:
    table: Table = {}
    for bits, number in [*SIGNED.items(), *UNSIGNED.items()]:
        for op, expression in (WRAPPING | LOGICAL).items():
            table[op, number.name] = elementwise(op, UNSIGNED.get(bits, UINT128), expression)
        for op, expression in ORDERING.items():
            table[op, number.name] = elementwise(op, number, expression)
        for op, expression in BITWISE.items():
            table[op, number.name] = elementwise(op, UNSIGNED[8], expression)
    return table


def floating_kernels() -> Table:
    table: Table = {}
    for number in (HALF, BFLOAT, FLOAT, DOUBLE, LONG_DOUBLE, QUAD):
        for op, expression in FLOATING.items():
            table[op, number.name] = elementwise(op, number, expression)
        for op, expression in LOGICAL.items():
            table[op, number.name] = elementwise(op, number, expression, is_vectorised=False)
        if number != BFLOAT:
            table["sum", f"{number.name}_complex"] = table["sum", number.name]
            table["prod", f"{number.name}_complex"] = complex_product(number)
    return table


def pair_kernels(is_padded: bool) -> Table:
    return {
        (op, f"{value.name}_{index.name}"): location(op, value, index, is_padded)
        for op in ("minloc", "maxloc")
        for value, index in PAIRS
    }


def function(kernel: Kernel, suffix: str, attribute: str) -> Iterator[str]:
    parameters = "const char *left, const char *right, char *out, int64_t bytes"
    yield f"{attribute}static void {kernel.name}{suffix}({parameters})"
    yield "{"
    if kernel.is_vectorised:
        yield "    INDEPENDENT_ITERATIONS"
    yield f"    for (int64_t at = 0; at < bytes; at += {kernel.step}) {{"
    yield "        const char *l = left + at, *r = right + at;"
    yield "        char *o = out + at;"
    yield indent(kernel.body, " " * 8)
    yield "    }"
    yield "}\n"


def finder(name: str, table: Table, suffix: str = "") -> Iterator[str]:
    """Switches, because a table of pointers would have to be relocated in every process."""
    yield f"kernel *kernel_{name}(enum op_kind op, enum format format)"
    yield "{"
    yield "    switch (op) {"
    for wanted in dict.fromkeys(op for op, _ in table):
        yield f"    case OP_{wanted.upper()}:"
        yield "        switch (format) {"
        for (op, number), kernel in table.items():
            if op == wanted:
                yield f"        case FORMAT_{number.upper()}: return {kernel.name}{suffix};"
        yield "        default: return NULL;"
        yield "        }"
    yield "    default: return NULL;"
    yield "    }"
    yield "}\n"


def functions(*tables: Table, suffix: str = "", attribute: str = "") -> Iterator[str]:
    for kernel in dict.fromkeys(kernel for table in tables for kernel in table.values()):
        yield from function(kernel, suffix, attribute)


def vector_source(table: Table) -> Iterator[str]:
    yield "#if defined(__clang__)"
    yield '#define INDEPENDENT_ITERATIONS _Pragma("clang loop vectorize(assume_safety)")'
    yield "#else"
    yield '#define INDEPENDENT_ITERATIONS _Pragma("GCC ivdep")'
    yield "#endif\n"
    yield from functions(table)
    yield from finder("baseline", table)
    yield "#if defined(__x86_64__)\n"
    for name, features in X86_TARGETS.items():
        yield from functions(table, suffix=f"_{name}", attribute=f'__attribute__((target("{features}")))\n')
        yield from finder(name, table, suffix=f"_{name}")
    yield "#endif"


def scalar_source(table: Table) -> Iterator[str]:
    padded = pair_kernels(is_padded=True)
    yield from functions(table, padded)
    yield from finder("scalar", table)
    yield from finder("padded", padded)


def write(path: Path, lines: Iterator[str]) -> None:
    heading = ["/* Written by src/datatype/kernels.py. */", '#include "datatype/kernels.h"\n']
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("\n".join([*heading, *lines]) + "\n")


def main(directory: Path) -> None:
    table = integer_kernels() | floating_kernels() | pair_kernels(is_padded=False)
    vectorised = {key: kernel for key, kernel in table.items() if kernel.is_vectorised}
    others = {key: kernel for key, kernel in table.items() if not kernel.is_vectorised}
    write(directory / "vector_kernels.c", vector_source(vectorised))
    write(directory / "scalar_kernels.c", scalar_source(others))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
