/* epoch.h - the rules on which call may come in which epoch. */
#pragma once

#include "mpi/window/state.h"

/* A new MPI_ERR_RMA_SYNC. `need` completes "this call needs ...". */
COLD struct error *epoch_error(const struct win *win, const char *need);

/* An epoch that a fence has opened need not be used, so it counts as none. */
struct error *epoch_check_none(const struct win *win);

static inline void epoch_enter(struct win *win, enum epoch epoch, bool is_all_open)
{
    win->epoch = epoch;
    win->is_all_open = is_all_open;
}

/* For a target that is not open: takes the lock that MPI_Win_lock_all has put off, or else fails. */
struct error *passive_admit(struct win *win, int rank);
