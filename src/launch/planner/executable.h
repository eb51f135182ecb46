/* executable.h - finding a program, and seeing what it was linked with. */
#pragma once

#include <stdbool.h>

#include "base/error.h"
#include "launch/words.h"

/* Looks for a bare name in the folders of `search_path`, and for any name in the job's `directory` and then
 * in the caller's. The path is absolute, and the caller frees it. The error's code is MPI_ERR_NO_SUCH_FILE,
 * or MPI_ERR_ACCESS for a file that is there but cannot be run. */
struct error *executable_find(const char *name, const char *search_path, const char *directory, char **path);

/* What a file says of itself. All is false for a script, and for anything unreadable. */
struct linkage {
    bool is_static;
    bool needs_mpi; /* of any ABI */
    bool needs_open_mpi;
    bool needs_sanitizer;
    bool needs_more_than_libc;
    char loader[256];
};

struct linkage executable_inspect(const char *path);

/* Also through its other libraries. That takes a process, which a program that names its MPI is spared. */
bool executable_reaches_open_mpi(const char *path, const struct linkage *linkage,
                                 const struct words *environment);
