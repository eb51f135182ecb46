/* state_folder.h - the folders under KEEL_STATE_DIR, in which Keel keeps what outlasts a job. */
#pragma once

#include <sys/types.h>

#include "base/error.h"

struct state_folder {
    char *path;        /* the caller frees it */
    size_t home_bytes; /* of the path's start, which is the user's home and not ours to make; or 0 */
};

/* `contents` completes "... has no place". */
struct error *state_folder_locate(const char *name, const char *contents, struct state_folder *folder);

/* Makes it and those above it, if need be. Returns an errno value. */
int state_folder_make(const struct state_folder *folder, mode_t mode);
