/* atomics.h - making accumulates atomic in a near window.
 *
 * One aligned value of up to 8 bytes is changed by a processor atomic, so origins do not wait for each other.
 * Anything else is changed by plain loads and stores, or through the kernel, under the target's *guard*. To
 * keep the two apart, an origin says whose memory it is touching and then looks at the guard; one that has
 * taken the guard waits until nobody is touching.
 *
 * Death: a holder of the guard may leave values half changed, so later accumulates to that target fail.
 */
#pragma once

#include "mpi/window/operation.h"
#include "mpi/window/state.h"

/* Whether the processor can change the value atomically. */
static inline bool atomics_suit(const void *address, int64_t bytes)
{
    return bytes <= 8 && (bytes & (bytes - 1)) == 0 && ((uintptr_t)address & (bytes - 1)) == 0;
}

/* These two do nothing, and return false, while the guard is taken. `origin` is not read under MPI_NO_OP, and
 * `result` may be NULL. */
bool atomics_try_accumulate(struct win *win, int rank, void *value, const struct unit *unit,
                            const struct op *op, const void *origin, void *result);
bool atomics_try_swap(struct win *win, int rank, void *value, int bytes, const void *origin,
                      const void *expected, void *result);

struct error *atomics_take_guard(struct win *win, int rank);
void atomics_release_guard(struct win *win, int rank);
