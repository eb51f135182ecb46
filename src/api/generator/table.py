"""A chapter's table: its rows, and the functions that each row stands for."""

import re
from dataclasses import dataclass, field, replace
from pathlib import Path

from .kinds import LARGE_TYPES, Kind, parse_kinds
from .source import Entry, TableError, read_entries, split_commas

OPTIONS = ("anytime", "unlocked", "threaded", "nonblocking", "persistent", "plain", "large", "mpich",
           "extension", "undeclared", "tool", "internal", "hot")

ROW = re.compile(r"""(?:(?P<result>\w+) \s+)? (?P<name>\w+) \( (?P<parameters>.*) \)
                     \s* -> \s* (?P<core>\w+) (?: \( (?P<extras>.*) \) )?
                     (?: \s* \[ (?P<options>[\w\s,]+) \] )?""", re.VERBOSE)
PARAMETER = re.compile(r"""(?P<kind>\w+) (?P<names>(?: \s+ (?!if\b) \w+ )*)
                           (?: \s* \[ (?P<argument>.*?) \] )? (?: \s+ if \s+ (?P<condition>.+) )?""",
                       re.VERBOSE)


@dataclass
class Parameter:
    """One of the core's arguments, made from one or more of MPI's."""
    kind: Kind
    names: list[str]
    argument: str = ""   # what the kind calls $a, such as an array's length
    condition: str = ""  # when it is significant, if not always

    def has_large_form(self) -> bool:
        return any(self.kind.mentions(name) or f"${name}" in self.argument for name in LARGE_TYPES)


@dataclass
class Function:
    place: str
    name: str    # without MPI_
    result: str  # the C type, if it returns a value instead of an error code
    parameters: list[Parameter]
    core: str
    extras: list[str]  # constant arguments that the core gets last
    options: set[str]
    is_large: bool = False

    @property
    def symbol(self) -> str:
        if "internal" in self.options:
            return "MPII_" + self.name
        return ("MPIX_" if "extension" in self.options else "MPI_") + self.name


@dataclass
class Table:
    includes: list[str] = field(default_factory=list)
    kinds: dict[str, Kind] = field(default_factory=dict)
    definitions: dict[str, str] = field(default_factory=dict)
    functions: list[Function] = field(default_factory=list)

    def expand(self, text: str) -> str:
        return re.sub(r"\w+", lambda word: self.definitions.get(word[0], word[0]), text)


def parse_parameter(text: str, table: Table, place: str) -> Parameter:
    found = PARAMETER.fullmatch(text)
    if not found:
        raise TableError(f"{place}: '{text}' is not of the form KIND NAMES[ARGUMENT] if CONDITION")
    kind = table.kinds.get(found["kind"])
    if not kind:
        raise TableError(f"{place}: there is no kind '{found['kind']}'")
    names = found["names"].split() or kind.default_names
    if len(names) != len(kind.default_names):
        raise TableError(f"{place}: '{kind.name}' takes names for {' '.join(kind.default_names)}")
    if kind.mentions("a") != bool(found["argument"]):
        raise TableError(f"{place}: '{kind.name}' takes {'an' if kind.mentions('a') else 'no'} [argument]")
    argument, condition = (table.expand(found[part] or "") for part in ("argument", "condition"))
    return Parameter(kind, names, argument, condition)


def parse_row(entry: Entry, table: Table) -> Function:
    found = ROW.fullmatch(" ".join([entry.head, *entry.body]))
    if not found:
        raise TableError(f"{entry.place}: expected Name(parameters) -> core_function(extras) [options]")
    options = set(re.findall(r"\w+", found["options"] or ""))
    if unknown := options.difference(OPTIONS):
        raise TableError(f"{entry.place}: '{unknown.pop()}' is none of the options: {', '.join(OPTIONS)}")
    parameters = [parse_parameter(text, table, entry.place) for text in split_commas(found["parameters"])]
    return Function(entry.place, found["name"], found["result"] or "", parameters, found["core"],
                    split_commas(found["extras"] or ""), options)


def timing_forms(row: Function, table: Table) -> list[Function]:
    """The blocking function, and those of the row's options that return a request."""
    def deferred(name: str, *added: str) -> Function:
        parameters = [parse_parameter(text, table, row.place) for text in added]
        return replace(row, name=name, parameters=[*row.parameters, *parameters])

    forms = []
    if "nonblocking" in row.options:
        forms.append(deferred("I" + row.name.lower(), "nonblocking_request"))
    if "persistent" in row.options:
        forms.append(deferred(row.name + "_init", "unread_info", "persistent_request"))
    return [replace(row, extras=["NULL", *row.extras]), *forms] if forms else [row]


def count_forms(form: Function) -> list[Function]:
    if "large" in form.options:
        return [replace(form, is_large=True)]
    if "plain" in form.options or not any(parameter.has_large_form() for parameter in form.parameters):
        return [form]
    return [form, replace(form, name=form.name + "_c", is_large=True)]


def read_table(path: Path, inherited: Table) -> Table:
    """What the file adds to `inherited` is the file's own."""
    table = Table(list(inherited.includes), dict(inherited.kinds), dict(inherited.definitions))
    for entry in read_entries(path):
        if include := re.fullmatch(r"include\s+(\S+)", entry.head):
            table.includes.append(include[1])
        elif definition := re.fullmatch(r"define\s+(\w+)\s+(.+)", " ".join([entry.head, *entry.body])):
            table.definitions[definition[1]] = table.expand(definition[2])
        elif re.match(r"kind\s", entry.head):
            table.kinds.update((kind.name, kind) for kind in parse_kinds(entry))
        else:
            for form in timing_forms(parse_row(entry, table), table):
                table.functions += count_forms(form)
    return table
