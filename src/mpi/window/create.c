/* create.c - the four ways to make a window, and its end. */
#include <inttypes.h>

#include "base/memory.h"
#include "base/wrap.h"
#include "mpi/attribute/attribute.h"
#include "mpi/errors/errhandler.h"
#include "mpi/memory/alloc.h"
#include "mpi/memory/heap.h"
#include "mpi/window/epoch.h"
#include "mpi/window/hints.h"
#include "mpi/window/members.h"
#include "mpi/window/rdma.h"
#include "mpi/window/regions.h"
#include "mpi/window/served/parcels.h"
#include "mpi/window/served/server.h"
#include "mpi/window/shared.h"
#include "mpi/window/window.h"

static void destroy(struct object *object)
{
    struct win *win = CONTAINER_OF(object, struct win, object);
    object_release(&win->errhandler->object);
    free(win);
}

static struct win *new_window(const struct comm *comm, int flavor)
{
    struct win *win = memory_zeroed(1, sizeof *win);
    object_init(&win->object, OBJECT_WIN, destroy);
    win->errhandler = &errhandler_unset;
    object_retain(&win->errhandler->object);
    win->rank = comm->team.rank;
    win->size = comm_size(comm);
    win->targets = memory_zeroed(win->size, sizeof *win->targets);
    win->flavor = flavor;
    win->last_serial = WRAP_START; /* its low bits are a tag */
    list_init(&win->parcels);
    return win;
}

/* No other member uses the window any more. */
static void dismantle(struct win *win)
{
    if (win->server)
        server_close(win);
    hints_close(win);
    rdma_close(win);
    regions_free(win);
    heap_free(win->allocation);
    heap_free(window_self(win)->control);
    free(win->targets);
    if (win->comm)
        object_release(&win->comm->object);
    object_unpublish(&win->object);
    object_release(&win->object);
}

/* This process's part of a new window. */
struct portion {
    void *base;
    int64_t bytes, unit;
    struct error *failure; /* to get the memory */
};

static struct error *establish(struct win *win, struct portion portion, struct info *info, struct comm *comm,
                               struct win **made)
{
    *window_self(win) =
        (struct target){portion.base, (uintptr_t)portion.base, portion.bytes, .unit = portion.unit};
    struct error *error = members_meet(win, comm, portion.failure);
    if (error) {
        dismantle(win);
        return error;
    }
    /* The others have their window by now, and count on this one. */
    error = hints_open(win, info);
    if (error)
        error_die(error);
    *made = win;
    return NULL;
}

static struct error *check_shape(int64_t bytes, int64_t unit, const struct comm *comm)
{
    if (bytes < 0)
        return error_new(MPI_ERR_SIZE, "the size is negative: %" PRId64, bytes);
    if (unit <= 0)
        return error_new(MPI_ERR_DISP, "the displacement unit is %" PRId64 ", and must be positive", unit);
    return comm_check_intra(comm);
}

struct error *window_create(void *base, int64_t bytes, int64_t unit, struct info *info, struct comm *comm,
                            struct win **win)
{
    struct error *error = check_shape(bytes, unit, comm);
    if (!error && !base && bytes > 0)
        error = error_new(MPI_ERR_ARG, "base is a null pointer, but should hold %" PRId64 " bytes", bytes);
    if (error)
        return error;
    return establish(new_window(comm, MPI_WIN_FLAVOR_CREATE), (struct portion){base, bytes, unit, NULL}, info,
                     comm, win);
}

struct error *window_allocate(int64_t bytes, int64_t unit, struct info *info, struct comm *comm, void **base,
                              struct win **win)
{
    struct error *error = check_shape(bytes, unit, comm);
    if (error)
        return error;
    struct win *fresh = new_window(comm, MPI_WIN_FLAVOR_ALLOCATE);
    error = alloc_unlisted(bytes, info, &fresh->allocation);
    *base = fresh->allocation;
    return establish(fresh, (struct portion){*base, bytes, unit, error}, info, comm, win);
}

struct error *window_allocate_shared(int64_t bytes, int64_t unit, struct info *info, struct comm *comm,
                                     void **base, struct win **win)
{
    struct error *error = check_shape(bytes, unit, comm);
    if (error)
        return error;
    struct win *fresh = new_window(comm, MPI_WIN_FLAVOR_SHARED);
    *base = NULL;
    error = shared_allocate(fresh, comm, bytes, info, base);
    return establish(fresh, (struct portion){*base, bytes, unit, error}, info, comm, win);
}

struct error *window_create_dynamic(struct info *info, struct comm *comm, struct win **win)
{
    struct error *error = comm_check_intra(comm);
    return error
               ?: establish(new_window(comm, MPI_WIN_FLAVOR_DYNAMIC), (struct portion){.unit = 1}, info, comm,
                            win);
}

struct error *window_free(struct win **win)
{
    struct win *freed = *win;
    struct error *error = epoch_check_none(freed);
    if (!error && freed->exposure.notices)
        error = error_new(MPI_ERR_RMA_SYNC, "the last MPI_Win_post has not been ended by MPI_Win_wait");
    if (!error)
        error = attributes_clear(&freed->object, &freed->attributes);
    if (error)
        return error;
    error = parcels_flush(freed, ALL_TARGETS, COMPLETE_AT_TARGET);
    error = error_first(error, members_part(freed));
    if (error)
        error_blame(error, &freed->object);
    dismantle(freed);
    *win = NULL;
    return error;
}
