#include "mpi/window/epoch.h"

struct error *epoch_error(const struct win *win, const char *need)
{
    static const char *const states[] = {
        [EPOCH_NONE] = "no access epoch is open",
        [EPOCH_FENCE] = "the present epoch began with MPI_Win_fence",
        [EPOCH_START] = "the present epoch began with MPI_Win_start",
        [EPOCH_LOCKS] = "the present epoch began with MPI_Win_lock",
        [EPOCH_LOCK_ALL] = "the present epoch began with MPI_Win_lock_all",
    };
    return error_new(MPI_ERR_RMA_SYNC, "this call needs %s, and %s", need, states[win->epoch]);
}

struct error *epoch_check_none(const struct win *win)
{
    return win->epoch <= EPOCH_FENCE ? NULL : epoch_error(win, "earlier epochs to have ended");
}
