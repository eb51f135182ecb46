/* direct.h - blocking collectives through shared memory, for members of a team that are all on one node.
 *
 * No messages are sent: each member has an outbox in its commons, which the others read (see round.h).
 * Results have the same bits as those of a schedule.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "coll/call.h"
#include "coll/schedule.h"

struct direct;

/* Whether these members could use the direct path. Each of them gets the same answer. */
bool direct_suits(const struct view *view);

/* The place of an outbox for a team of that size, or 0 when the commons are used up. */
uint64_t direct_reserve(int size);

/* `places` has what every member reserved. If any is 0, this gives back the caller's and returns NULL. */
struct direct *direct_join(const struct view *view, const uint64_t *places);

/* Waits for nobody. The outbox returns to the commons some time after the last member has left. */
void direct_leave(struct direct *direct);

/* The answer does not depend on sizes, so members that disagree on those still meet, and find out. */
static inline bool direct_serves(const struct call *call)
{
    switch (call->kind) {
    case CALL_BARRIER:
    case CALL_BCAST:
    case CALL_ALLGATHER:
    case CALL_ALLTOALL:
        return true;
    case CALL_REDUCE:
    case CALL_ALLREDUCE:
        /* Only then are the operands sure to be laid out alike by every member. */
        return op_is_predefined(call->reduction->op) && object_is_predefined(&call->reduction->type->object);
    default:
        return false;
    }
}

struct error *direct_run(struct direct *direct, const struct call *call, int tag);

/* Goes through the rounds of a barrier, bcast or reduce without touching any data. Members that depend on
 * this one's data get an error. */
void direct_run_after_failure(struct direct *direct, const struct call *call, int tag);
