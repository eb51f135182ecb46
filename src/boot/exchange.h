/* exchange.h - small values that ranks hand each other through the launcher, before they can send messages.
 *
 * Threads: one at a time.
 * Death:   in a job that survives, a fence passes without the dead. A value that its rank did not live to
 *          put, or whose node is lost, is MPIX_ERR_PROC_FAILED. A combination does without such values, and
 *          is still the same at every rank.
 */
#pragma once

#include "base/error.h"

enum { EXCHANGE_NAME_LIMIT = 16, EXCHANGE_VALUE_LIMIT = 8192 };

/* Publishes one of this rank's values. A name is a few letters and digits, and is used once. */
struct error *exchange_put(const char *name, const void *value, int bytes);

/* Returns when every rank of the job has called it. What they put before can then be got. */
struct error *exchange_fence(void);

/* A fence that need not pass any values on. */
struct error *exchange_barrier(void);

/* `bytes` is the room in `value`, and afterwards the value's length. It needs no help from `rank`. */
struct error *exchange_get(int rank, const char *name, void *value, int *bytes);

/* Called by every rank: replaces `value` by the combination of all ranks' values, taken in any order. No
 * process handles more than a few dozen of them. */
struct error *exchange_combine(void *value, int bytes, void (*combine)(void *own, const void *other));
