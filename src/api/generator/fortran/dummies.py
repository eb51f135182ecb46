"""How each parameter of a C function looks from Fortran, and what a wrapper does to pass it on."""

import re
from dataclasses import dataclass, field

from ..source import TableError
from .handles import HANDLES

INTEGERS = {"int": "integer", "MPI_Aint": "integer(MPI_ADDRESS_KIND)",
            "MPI_Count": "integer(MPI_COUNT_KIND)", "MPI_Offset": "integer(MPI_OFFSET_KIND)"}
LOGICALS = {"flag", "commute", "high", "reorder", "periods", "remain_dims", "weighted",
            "is_set", "is_supported"}
ARRAYS = re.compile(r"array_of_\w+|edges|destinations|\w*weights")  # also where C declares a pointer
STANDARD_NAMES = {"indx": "index"}  # which C avoids

# What MPI-3 removed or MPI-2 replaced has default integers where C has addresses, and no form in mpi_f08.
OF_MPI_1 = {"Address", "Type_hvector", "Type_hindexed", "Type_struct", "Type_extent", "Type_lb", "Type_ub",
            "Attr_put", "Attr_get", "Attr_delete", "Keyval_create", "Keyval_free",
            "Errhandler_create", "Errhandler_get", "Errhandler_set"}


@dataclass
class Declaration:
    """A C parameter."""
    name: str
    base: str
    is_const: bool
    stars: int
    brackets: str

    @property
    def is_array(self) -> bool:
        return bool(self.brackets) or bool(ARRAYS.fullmatch(self.name))

    @property
    def is_value(self) -> bool:
        return not self.stars and not self.brackets


def parse(text: str) -> Declaration:
    found = re.fullmatch(r"(const )?(\w+) ?([*\s]*)(\w+)((?:\[\w*\])*)", text)
    if not found:
        raise TableError(f"cannot read the parameter '{text}' for Fortran")
    return Declaration(found[4], found[2], bool(found[1]), found[3].count("*"), found[5])


@dataclass
class Dummy:
    name: str
    c_type: str  # of the wrapper's parameter; empty if Fortran has none
    argument: str
    f90: str = ""  # its type and attributes in the module mpi
    f08: str = ""
    shape: str = ""
    f08_shape: str = ""
    before: list[str] = field(default_factory=list)
    after: list[str] = field(default_factory=list)  # `code` is the call's result
    is_buffer: bool = False

    @property
    def has_length(self) -> bool:
        return self.f90.startswith("character")

    @property
    def keyword(self) -> str:
        return STANDARD_NAMES.get(self.name, self.name)


def by_reference(c: Declaration, f90: str, f08: str = "") -> Dummy:
    """Fortran's data is C's: integers, logicals, and all handles but files."""
    intent = ", intent(in)" if c.is_value or c.is_const else ""
    shape = "(3, *)" if c.brackets == "[][3]" else "(*)" if c.is_array else ""
    c_type, argument = (f"const {c.base} *", f"*{c.name}") if c.is_value else ("void *", c.name)
    return Dummy(c.name, c_type, argument, f90 + intent, (f08 or f90) + intent, shape, shape)


def number(c: Declaration, function: str) -> Dummy:
    is_logical = c.name in LOGICALS and "agree" not in function
    dummy = by_reference(c, "logical" if is_logical else INTEGERS[c.base])
    if c.name.endswith("weights"):
        dummy.argument = f"sentinel_weights({c.name})"
    elif c.name == "array_of_errcodes":
        dummy.argument = f"sentinel_error_codes({c.name})"
    elif c.name in ("indx", "index") and function.endswith("any"):
        dummy.before = ["int c_index = MPI_UNDEFINED;"]  # a call that fails may write nothing
        dummy.argument = "&c_index"
        dummy.after = ["count_from_one(&c_index, 1);", f"*(int *){c.name} = c_index;"]
    elif c.name == "outcount" and function.endswith("some"):
        dummy.before = ["int c_outcount = 0;"]
        dummy.argument = "&c_outcount"
        dummy.after = ["*(int *)outcount = c_outcount;"]
    elif c.name == "array_of_indices":
        dummy.after = [f"count_from_one({c.name}, c_outcount);"]
    elif c.name in ("buflen", "pset_len"):  # C counts the terminator
        dummy.before = [f"int c_{c.name} = string_room(*(int *){c.name});"]
        dummy.argument = f"&c_{c.name}"
        found = "flag" if c.name == "buflen" else "NULL"
        dummy.after = [f"string_length_out({c.name}, c_{c.name}, code, {found});"]
    return dummy


def narrow_address(c: Declaration) -> Dummy:
    dummy = by_reference(c, "integer")
    dummy.c_type = "int *"
    if c.is_array:
        dummy.before = [f"MPI_Aint *wide RELEASED_BY(release) = widen({c.name}, *count);"]
        dummy.argument = "wide"
    elif not c.is_value:
        dummy.before = ["MPI_Aint wide = 0;"]
        dummy.argument, dummy.after = "&wide", [f"*{c.name} = (int)wide;"]
    return dummy


def file_handle(c: Declaration, function: str) -> Dummy:
    dummy = by_reference(c, "integer", "type(MPI_File)")
    dummy.c_type = "int *"
    dummy.argument = f"PMPI_File_f2c(*{c.name})"
    if not c.is_value:
        dummy.before = [f"MPI_File file = {'MPI_FILE_NULL' if function == 'File_open' else dummy.argument};"]
        dummy.argument, dummy.after = "&file", [f"*{c.name} = PMPI_File_c2f(file);"]
    return dummy


def status(c: Declaration) -> Dummy:
    dummy = by_reference(c, "integer", "type(MPI_Status)")
    dummy.argument = f"sentinel_status({c.name})"
    dummy.shape = "(*)"
    return dummy


def string(c: Declaration, function: str) -> Dummy:
    name = c.name
    dummy = Dummy(name, "char *", f"c_{name}", "character(*)", "character(*)")
    if c.is_const:
        keeps_indent = "true" if function.endswith(("_set_name", "Add_error_string")) else "false"
        copy = f"string_in({name}, {name}_length, {keeps_indent})"
        dummy.before = [f"char *c_{name} RELEASED_BY(release) = {copy};"]
    else:
        dummy.before = [f"char c_{name}[STRING_LIMIT];", f"c_{name}[0] = STRING_UNWRITTEN;"]
        dummy.after = [f"string_out({name}, {name}_length, c_{name});"]
    return dummy


def command_line(c: Declaration) -> Dummy:
    """Those of MPI_Comm_spawn, which only its root may read."""
    name = c.name
    reader = {"argv": "arguments_in(argv", "array_of_commands": "commands_in(array_of_commands, *count",
              "array_of_argv": "argument_lists_in(array_of_argv, *count"}[name]
    shape = "(count, *)" if name == "array_of_argv" else "(*)"
    before = [f"struct strings c_{name} RELEASED_BY(strings_release) = {{0}};",
              "if (is_root(*comm, *root))", f"    c_{name} = {reader}, {name}_length);"]
    return Dummy(name, "char *", f"c_{name}.list", "character(*)", "character(*)", shape, shape, before)


def untyped(c: Declaration, function: str) -> Dummy:
    name = c.name
    word, integer = ("int", "integer") if function in OF_MPI_1 else ("MPI_Aint", INTEGERS["MPI_Aint"])
    if name == "attribute_val" and "_get" in function:
        return Dummy(name, f"{word} *", "&value", integer, integer, before=["MPI_Aint value = 0;"],
                     after=["if (code == MPI_SUCCESS && *(int *)flag)", f"    *{name} = ({word})value;"])
    if name == "attribute_val" or (name == "extra_state" and function != "Grequest_start"):
        return Dummy(name, f"{word} *", f"(void *)(intptr_t)*{name}", integer, integer)
    if name == "extra_state":  # programs count in it
        return Dummy(name, "void *", name, integer, integer)
    if name == "baseptr":
        return Dummy(name, "void *", name, integer, "type(c_ptr)")
    if name == "buffer_addr":  # only mpi_f08 has a place for the address
        return Dummy(name, "void *", "&(void *){NULL}", "type(*)", "type(c_ptr)", "(*)")
    if name.startswith("logical_"):
        return Dummy(name, "void *", name, "logical", "logical")
    intent = ", intent(in)" if c.is_const else ""
    return Dummy(name, "void *", f"sentinel_address({name})", "type(*)",
                 "type(*), asynchronous" + intent, "(*)", "(..)", is_buffer=True)


def dummy_of(c: Declaration, function: str) -> Dummy:
    if c.name in ("argc", "argv") and "spawn" not in function:
        return Dummy(c.name, "", "0")
    if c.base == "MPI_Aint" and function in OF_MPI_1:
        return narrow_address(c)
    if c.name == "stream":  # a plain int in C
        return by_reference(c, "integer", "type(MPIX_Stream)")
    if c.base in INTEGERS:
        return number(c, function)
    if c.base == "MPI_File":
        return file_handle(c, function)
    if c.base in HANDLES:
        return by_reference(c, "integer", f"type({c.base})")
    if c.base == "MPI_Status":
        return status(c)
    if c.base == "char":
        return command_line(c) if c.stars + len(c.brackets) > 1 else string(c, function)
    if c.base == "void":
        return untyped(c, function)
    if "_function" in c.base:
        return Dummy(c.name, "void *", c.name, "external", f"procedure({c.base})")
    raise TableError(f"{function}: Fortran has no form for the type {c.base}")
