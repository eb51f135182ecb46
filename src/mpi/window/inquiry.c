/* inquiry.c - what a window tells of itself. */
#include <stdio.h>

#include "mpi/window/epoch.h"
#include "mpi/window/window.h"

void window_get_group(struct win *win, struct group **group)
{
    comm_get_group(win->comm, group);
}

void window_set_name(struct win *win, const char *name)
{
    comm_set_name(win->comm, name);
}

void window_get_name(struct win *win, char *name, int *length)
{
    if (win)
        comm_get_name(win->comm, name, length);
    else
        *length = snprintf(name, MPI_MAX_OBJECT_NAME, "MPI_WIN_NULL");
}

static int first_with_memory(const struct win *win)
{
    for (int rank = 0; rank < win->size; rank++)
        if (win->targets[rank].bytes > 0)
            return rank;
    return 0;
}

struct error *window_shared_query(struct win *win, int rank, int64_t *bytes, int64_t *unit, void **base)
{
    if (win->flavor == MPI_WIN_FLAVOR_DYNAMIC)
        return error_new(MPI_ERR_RMA_FLAVOR, "a dynamic window has no memory to ask for");
    int owner = rank == MPI_PROC_NULL ? first_with_memory(win) : rank;
    struct target *target = &win->targets[owner];
    *bytes = target->mapped ? target->bytes : 0;
    *unit = target->unit;
    *base = target->mapped;
    target->is_shown = target->mapped != NULL;
    bool may_lack_lock = win->epoch == EPOCH_LOCK_ALL && !win->is_all_open;
    return target->is_shown && may_lack_lock ? passive_admit(win, owner) : NULL;
}
