/* origin.h - turning operations and locks into orders. */
#pragma once

#include "mpi/window/operation.h"
#include "mpi/window/waits.h"

/* Starts the operation; parcels_flush() completes it. `transfer` may be NULL. */
void served_issue(struct win *win, const struct operation *operation, struct transfer *transfer);

struct error *served_lock(struct win *win, int rank, bool is_exclusive);

/* Sends the release behind the operations so far; parcels_flush() completes it. */
void served_unlock(struct win *win, int rank);
