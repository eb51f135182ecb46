#include "tracer/places.h"

#include <dwarf.h>
#include <stdio.h>
#include <string.h>

#include "base/compiler.h"
#include "base/text.h"
#include "tracer/names.h"

static const char *const support_libraries[] = {
    "libmpi.so",  "libmpi_abi.so", "libmpifort", "libmpichfort", "libfabric.so", "libucp.so",
    "libuct",     "libucs.so",     "libc.so",    "libc-2.",      "libm.so",      "libm-2.",
    "libpthread", "ld-linux",      "ld-2.",      "[vdso",        "libstdc++",    "libc++",
    "libgcc_s",   "libgfortran",   "libgomp",    "libomp",       "libiomp",
};

static const char *object_name(Dwfl_Module *module)
{
    return basename(dwfl_module_info(module, NULL, NULL, NULL, NULL, NULL, NULL, NULL));
}

bool places_is_of_program(Dwfl_Module *module)
{
    for (size_t i = 0; module && i < COUNT_OF(support_libraries); i++) {
        if (strncmp(object_name(module), support_libraries[i], strlen(support_libraries[i])) == 0)
            return false;
    }
    return true;
}

/* clang writes no table of the units' addresses, and before version 0.191 libdw needs one. */
static Dwarf_Die *find_unit(Dwfl_Module *module, uint64_t address, Dwarf_Addr *bias)
{
    Dwarf_Die *unit = dwfl_module_addrdie(module, address, bias);
    if (unit && dwarf_haspc(unit, address - *bias) > 0)
        return unit;
    unit = dwfl_module_nextcu(module, NULL, bias);
    while (unit && dwarf_haspc(unit, address - *bias) <= 0)
        unit = dwfl_module_nextcu(module, unit, bias);
    return unit;
}

struct functions {
    int count;
    Dwarf_Die innermost_first[MOST_INLINED];
};

/* dwarf_getscopes() would miss a function that lies in a module, a namespace or another function. */
static void find_functions(Dwarf_Die *scope, Dwarf_Addr pc, struct functions *found)
{
    Dwarf_Die child;
    bool has_child = dwarf_child(scope, &child) == 0;
    while (has_child && found->count == 0) {
        find_functions(&child, pc, found);
        has_child = dwarf_siblingof(&child, &child) == 0;
    }
    int tag = dwarf_tag(scope);
    if ((tag != DW_TAG_subprogram && tag != DW_TAG_inlined_subroutine) || dwarf_haspc(scope, pc) <= 0)
        return;
    if (found->count < MOST_INLINED)
        found->innermost_first[found->count++] = *scope;
}

static const char *text_attribute(Dwarf_Die *entry, unsigned name)
{
    Dwarf_Attribute attribute;
    return dwarf_formstring(dwarf_attr_integrate(entry, name, &attribute));
}

static Dwarf_Word number_attribute(Dwarf_Die *entry, unsigned name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word number = 0;
    dwarf_formudata(dwarf_attr(entry, name, &attribute), &number);
    return number;
}

static void name_function(Dwarf_Die *function, struct source_place *place)
{
    const char *name = text_attribute(function, DW_AT_linkage_name);
    if (!name || !names_is_qualified(name))
        name = text_attribute(function, DW_AT_name);
    if (name)
        names_make_readable(name, place->function, sizeof place->function);
}

static void set_line(struct source_place *place, const char *path, int line)
{
    snprintf(place->file, sizeof place->file, "%s", path ? basename(path) : "");
    place->line = path ? line : 0;
}

static void set_line_of_call(struct source_place *place, Dwarf_Die *unit, Dwarf_Die *inlined)
{
    Dwarf_Files *files = NULL;
    dwarf_getsrcfiles(unit, &files, NULL);
    const char *path = dwarf_filesrc(files, number_attribute(inlined, DW_AT_call_file), NULL, NULL);
    set_line(place, path, (int)number_attribute(inlined, DW_AT_call_line));
}

static void add_lines(Dwfl_Module *module, uint64_t address, struct places *places)
{
    Dwarf_Addr bias = 0;
    Dwarf_Die *unit = find_unit(module, address, &bias);
    Dwarf_Line *row = unit ? dwarf_getsrc_die(unit, address - bias) : NULL;
    int line = 0;
    if (!row || dwarf_lineno(row, &line) != 0)
        return;
    set_line(&places->of[0], dwarf_linesrc(row, NULL, NULL), line);

    struct functions functions = {0};
    find_functions(unit, address - bias, &functions);
    for (int i = 1; i < functions.count; i++) {
        places->of[i] = places->of[0];
        set_line_of_call(&places->of[i], unit, &functions.innermost_first[i - 1]);
    }
    for (int i = 0; i < functions.count; i++) {
        name_function(&functions.innermost_first[i], &places->of[i]);
        places->count = i + 1;
        if (dwarf_hasattr_integrate(&functions.innermost_first[i], DW_AT_main_subprogram)) {
            places->has_main = true;
            break;
        }
    }
}

static void add_symbol(Dwfl_Module *module, uint64_t address, struct places *places)
{
    GElf_Off offset = 0;
    GElf_Sym entry;
    const char *symbol = dwfl_module_addrinfo(module, address, &offset, &entry, NULL, NULL, NULL);
    if (!symbol || offset >= entry.st_size)
        return;
    char *function = places->of[0].function;
    names_make_readable(symbol, function, sizeof places->of[0].function);
    places->has_main = strcmp(function, "main") == 0 || strcmp(function, "MAIN__") == 0;
}

void places_find(Dwfl_Module *module, uint64_t address, enum detail detail, struct places *places)
{
    *places = (struct places){.count = 1, .of = {{.offset = address}}};
    if (!module)
        return;
    Dwarf_Addr bias = 0;
    if (!dwfl_module_getelf(module, &bias))
        dwfl_module_info(module, NULL, &bias, NULL, NULL, NULL, NULL, NULL);
    places->of[0].offset = address - bias;
    snprintf(places->of[0].object, sizeof places->of[0].object, "%s", object_name(module));
    if (detail >= DETAIL_SYMBOLS)
        add_symbol(module, address, places);
    if (detail >= DETAIL_LINES && places_is_of_program(module))
        add_lines(module, address, places);
    for (int i = 0; i < places->count; i++) {
        text_make_printable(places->of[i].function);
        text_make_printable(places->of[i].file);
        text_make_printable(places->of[i].object);
    }
}
