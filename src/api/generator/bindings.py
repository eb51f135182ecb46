"""The C bindings of a table's functions. The same text is compiled for each ABI."""

import re
from dataclasses import dataclass

from .kinds import LARGE_TYPES, PLAIN_TYPES, Steps, substitute
from .source import TableError, indent, split_commas
from .table import Function, Parameter, Table

SHOWN_HANDLE = re.compile(r"MPI_(Comm|Group|Datatype|Op|Info|Errhandler|Request|Message|Win|File|Session)"
                          r" \w+")
LOCAL_TYPES = {"MPI_Datatype", "MPI_Errhandler", "MPI_Group", "MPI_Info", "MPI_Op", "MPI_Status"}
NEW_REQUESTS = {"request_out", "nonblocking_request", "persistent_request"}


@dataclass
class Argument:
    """A parameter with its kind's templates filled in."""
    names: list[str]
    variable: str
    condition: str
    steps: Steps

    def texts(self, field: str) -> list[str]:
        return [text for name, text in self.steps if name == field]

    def items(self, field: str) -> list[str]:
        return [item for text in self.texts(field) for item in split_commas(text)]

    def passed(self) -> list[str]:
        if self.texts("pass"):
            return self.items("pass")
        return [self.variable] if self.texts("local") else self.names

    def needs(self, other: "Argument") -> bool:
        text = " ".join([self.condition, *self.texts("do"), *self.texts("check")])
        return other is not self and bool(re.search(rf"\b{other.variable}\b", text))

    def statements(self, *fields: str) -> list[str]:
        lines = []
        for field, text in self.steps:
            if field == "check" and field in fields:
                lines += [f"if (unlikely(error = {text}))", "    return error;"]
            elif field in fields:
                lines.append(text + ";")
        if lines and self.condition:
            return [f"if ({self.condition}) {{", *indent(lines), "}"]
        return lines

    def preparation(self) -> list[str]:
        defaults = [text + ";" for text in self.texts("else")] if self.condition else []
        return defaults + self.statements("do", "check")


def fill_in(parameter: Parameter, function: Function) -> Argument:
    variable = "core_" + parameter.names[0]
    types = LARGE_TYPES if function.is_large else PLAIN_TYPES
    values = {"v": variable, "a": substitute(parameter.argument, types), **types}
    values["large"] = str(function.is_large).lower()
    values.update((str(position), name) for position, name in enumerate(parameter.names, start=1))
    steps = [(field, substitute(text, values)) for field, text in parameter.kind.steps]
    return Argument(parameter.names, variable, parameter.condition, steps)


def arguments_of(function: Function) -> list[Argument]:
    return [fill_in(parameter, function) for parameter in function.parameters]


def declarations(function: Function) -> list[str]:
    return [item.replace("* ", "*") for argument in arguments_of(function) for item in argument.items("c")]


def prototype(function: Function, prefix: str = "") -> str:
    parameters = ", ".join(declarations(function)) or "void"
    return f"{function.result or 'int'} {prefix}{function.symbol}({parameters})"


def declared_name(declaration: str) -> str:
    words: list[str] = re.findall(r"\w+", declaration.partition("[")[0])
    return words[-1]


def in_checking_order(function: Function) -> list[Argument]:
    """As written, except that an argument follows those whose core values it uses."""
    waiting = arguments_of(function)
    ordered = []
    while waiting:
        ready = [argument for argument in waiting if not any(argument.needs(other) for other in waiting)]
        if not ready:
            raise TableError(f"{function.place}: the parameters of {function.name} need each other")
        ordered.append(ready[0])
        waiting.remove(ready[0])
    return ordered


def core_call(function: Function) -> str:
    passed = [item for argument in arguments_of(function) for item in argument.passed()]
    return f"{function.core}({', '.join(passed + function.extras)})"


def checked_call(function: Function) -> list[str]:
    """Statements that check and convert the arguments, call the core, and hand back its results."""
    arguments = in_checking_order(function)
    lines = [text + ";" for argument in arguments for text in argument.texts("local")]
    if function.options.isdisjoint({"anytime", "unlocked"}):
        if "tool" in function.options:
            lines += ["if ((error = tool_check_initialized()))", "    return error;"]
        else:
            lines += ["if (unlikely(!library_is_running()))", "    return world_absence();"]
    lines += [line for argument in arguments for line in argument.preparation()]
    lines.append(f"error = OUTCOME({core_call(function)});")
    lines += [line for argument in arguments for line in argument.statements("always")]
    if results := [line for argument in arguments for line in argument.statements("then")]:
        lines += ["if (likely(!error)) {", *indent(results), "}"]
    if any("&scratch" in line for line in lines):
        lines = ["struct scratch scratch RELEASED_BY(scratch_release);", "scratch_init(&scratch);", *lines]
    return ["struct error *error;", *lines, "return error;"]


def shown_as(declaration: str) -> str:
    if handle := SHOWN_HANDLE.fullmatch(declaration):
        return handle[1].lower()
    return "pointer" if "*" in declaration or "[" in declaration else "number"


def raise_call(function: Function) -> str:
    """The expression that raises `error`, with a pattern for call_raise() to describe the call by."""
    arguments = arguments_of(function)
    shown: list[tuple[str, str]] = []
    for argument in arguments:
        named = [item for item in argument.items("c") if item != "..."]
        styles = argument.items("show") or [shown_as(declaration) for declaration in named]
        shown += zip(map(declared_name, named), styles)
    pattern = ", ".join(f"{name}={{{style}}}" for name, style in shown)
    values = "".join(f", (int64_t){name}" for name, _ in shown)
    owners = [text for argument in arguments for text in argument.texts("owner")]
    return f'call_raise(error, {owners[0] if owners else "NULL"}, "{function.symbol}({pattern})"{values})'


def may_wait(function: Function) -> bool:
    """False for a call that only starts a request, or works on objects that no other process knows."""
    if any(parameter.kind.name in NEW_REQUESTS for parameter in function.parameters):
        return False
    types = set(re.findall(r"MPI_\w+", " ".join(declarations(function)))) - {"MPI_Aint", "MPI_Count"}
    return not types or not types <= LOCAL_TYPES


def definition(function: Function) -> str:
    """The MPI_ name is a weak alias of this one, for profilers. Internal functions need none."""
    attributes = "EXPORTED FLATTEN" if "hot" in function.options else "EXPORTED"
    return f"{attributes} {prototype(function, '' if 'internal' in function.options else 'P')}"


def fallible_binding(function: Function) -> list[str]:
    named = [item for item in declarations(function) if item != "..."]
    body = [f"struct error *error = run_{function.symbol}({', '.join(map(declared_name, named))});",
            f"int outcome = likely(!error) ? MPI_SUCCESS : {raise_call(function)};"]
    if "tool" in function.options:
        body = ["tool_enter();", body[0], "int outcome = error_code_to_abi(tool_leave(error));"]
    elif "unlocked" not in function.options:
        if may_wait(function):
            site = f'(struct call_site){{"{function.symbol}", __builtin_return_address(0)}}'
            body.insert(0, f"call_site = {site};")
        if "threaded" in function.options:
            body.insert(0, "lock_switch_on();")
        if "anytime" in function.options:  # no level of thread support need have been chosen yet
            body = ["lock_acquire();", *body, "lock_release();"]
        else:
            body = ["lock_enter();", *body, "lock_leave();"]
    return [f"static ALWAYS_INLINE struct error *run_{function.symbol}({', '.join(named) or 'void'})",
            "{", *indent(checked_call(function)), "}", "",
            definition(function),
            "{", *indent([*body, "return outcome;"]), "}"]


def value_binding(function: Function) -> list[str]:
    return [definition(function), "{", f"    return ({function.result}){core_call(function)};", "}"]


def bindings_file(table: Table) -> list[str]:
    lines = [f'#include "{header}"' for header in dict.fromkeys(table.includes)]
    for function in table.functions:
        binding = value_binding(function) if function.result else fallible_binding(function)
        if "internal" not in function.options:
            alias = f'__attribute__((weak, alias("P{function.symbol}")))'
            binding.append(f"EXPORTED {prototype(function)} {alias};")
        if "mpich" in function.options:
            binding = ["#ifdef ABI_IS_MPICH", *binding, "#endif"]
        lines += ["", *binding]
    if all("mpich" in function.options for function in table.functions):  # and so may its includes be
        return ['#include "abi.h"', "#ifdef ABI_IS_MPICH", *lines, "#endif"]
    return lines
