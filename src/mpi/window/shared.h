/* shared.h - the memory of MPI_Win_allocate_shared: one block of rank 0's, of which each member gets a part.
 */
#pragma once

#include "mpi/window/state.h"

/* Collective. Sets the window's allocation at rank 0. */
struct error *shared_allocate(struct win *win, struct comm *comm, int64_t bytes, const struct info *info,
                              void **base);
