/* symbols.h - loading a shared library that only some jobs need. It stays loaded. */
#pragma once

#include <stddef.h>

#include "base/error.h"

struct symbol {
    const char *name;
    void *pointer; /* the address of the function pointer to set */
};

/* `file` is a path, or a name for the loader to search. The error quotes the loader, and has no cure yet. */
struct error *symbols_load(const char *file, const struct symbol symbols[], size_t count);

/* That error, for a caller whose own dlopen() has failed. */
struct error *symbols_failure(const char *file);
