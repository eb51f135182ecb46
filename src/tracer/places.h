/* places.h - from an address to its function, file and line. */
#pragma once

#include <elfutils/libdwfl.h>

#include "launch/trace/trace.h"

/* Each takes longer to learn than the one before. */
enum detail { DETAIL_OFFSETS, DETAIL_SYMBOLS, DETAIL_LINES };

enum { MOST_INLINED = 32 };

/* The functions that are at work at one address: those that were inlined first, and their host last. */
struct places {
    int count;
    bool has_main; /* the last is the main program, whose callers are of no interest */
    struct source_place of[MOST_INLINED];
};

/* False for Keel, the libraries that it loads, and the run-time libraries of languages. `module` may be NULL.
 */
bool places_is_of_program(Dwfl_Module *module);

/* Gives at least one place. Lines are looked for in the program's objects only. */
void places_find(Dwfl_Module *module, uint64_t address, enum detail detail, struct places *places);
