/* split_folder.c - dividing a communicator by who sees the same directory.
 *
 * Every member tries to make a symbolic link of one name there, which holds a number of its own. One succeeds
 * in each directory, and its number is the colour of all who can read it.
 */
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "mpi/comm/construct.h"
#include "mpi/comm/context.h"

enum { DIGITS = 16 };

static int color_in_link(const char *path)
{
    char number[DIGITS] = "";
    if (readlink(path, number, sizeof number - 1) <= 0)
        return MPI_UNDEFINED;
    return (int)strtol(number, NULL, 10);
}

struct error *comm_split_by_folder(struct comm *comm, const char *folder, struct comm **part)
{
    char path[PATH_MAX] = "";
    if (folder && *folder)
        snprintf(path, sizeof path, "%s/.keel-split-%" PRIx64, folder, comm->team.context);
    char number[DIGITS];
    snprintf(number, sizeof number, "%d", 2 * comm->team.rank + context_is_leading(comm));
    bool has_made_link = symlink(number, path) == 0;

    /* A split returns only when all members have their colours. */
    struct error *error = comm_split(comm, color_in_link(path), 0, part);
    if (has_made_link)
        unlink(path);
    return error;
}
