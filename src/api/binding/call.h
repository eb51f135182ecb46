/* call.h - what every binding is made of: exporting it, calling the core, and raising an error.
 *
 * The files of this folder are compiled once for each ABI. In them MPI_X is the core's value of a constant,
 * ABI_X the program's, and "abi.h" is the ABI's own.
 */
#pragma once

#include "abi.h"
#include "base/call_site.h"
#include "base/error.h"
#include "base/lock.h"
#include "mpi/world/world.h"

#define EXPORTED __attribute__((visibility("default")))
#define RELEASED_BY(function) __attribute__((cleanup(function)))
#define NEW_ERROR COLD __attribute__((returns_nonnull)) struct error *

/* What a core function returns, or NULL if it returns nothing. */
#define OUTCOME(call) \
    __builtin_choose_expr(__builtin_types_compatible_p(__typeof__(call), void), ((call), NULL), (call))

/* Raises the error on `owner`, which may be NULL, and returns the program's code for it.
 *
 * `pattern` describes the call. Each {style} in it takes one int64_t, and is "number", "pointer", "string",
 * "status" or a group of the table of constants, whose members are shown by name. */
COLD int call_raise(struct error *error, struct object *owner, const char *pattern, ...);
