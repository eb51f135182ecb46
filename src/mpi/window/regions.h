/* regions.h - the memory that is attached to a dynamic window.
 *
 * Each member keeps a sorted table, which its neighbours read in shared memory: so they check an access, and
 * find out whether they can map it, without the owner's help. A reader that meets a change looks again.
 */
#pragma once

#include "mpi/window/operation.h"
#include "mpi/window/state.h"

/* Whether this process has attached all of that memory. */
bool regions_cover(const struct win *win, uint64_t address, int64_t bytes);

/* Checks the operation's target against the table of a member whose control block is mapped, and says in the
 * operation whether that memory is mapped too. */
struct error *regions_locate(struct win *win, struct operation *operation);

COLD struct error *regions_range_error(int rank);

void regions_free(struct win *win);
