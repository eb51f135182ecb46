/* names.h - the names that compilers give to functions, turned back into those of the source. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Whether the symbol tells a C++ function's class and namespace, or a Fortran procedure's module. */
bool names_is_qualified(const char *symbol);

/* "grid::Mesh::refine", with no parameters; "physics::step" for a procedure of a module. */
void names_make_readable(const char *symbol, char *name, size_t room);
