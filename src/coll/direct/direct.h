/* direct.h - blocking collectives through shared memory, for members of a team that are all on one node.
 *
 * Each member has an outbox in its commons, which the others read (see round.h). Only the long blocks of a
 * gather or a scatter go as messages. Results have the same bits as those of a schedule.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "coll/call.h"
#include "coll/schedule.h"

struct direct;

/* Whether these members could use the direct path. Each of them gets the same answer. */
bool direct_suits(const struct view *view);

/* Reserves an outbox, whose `place` the other members must hear. That is 0, and the result NULL, when the
 * commons are used up. */
struct direct *direct_reserve(const struct view *view, uint64_t *place);

/* `places` has what every member reserved. If any is 0 or has been given up, this leaves and returns NULL. */
struct direct *direct_join(struct direct *direct, const uint64_t *places);

/* Also instead of joining. Waits for nobody: the outbox returns to the commons some time after the last
 * member has left or died. */
void direct_leave(struct direct *direct);

/* The answer does not depend on sizes, so members that disagree on those still meet, and find out. */
static inline bool direct_serves(const struct call *call)
{
    switch (call->kind) {
    case CALL_BARRIER:
    case CALL_BCAST:
    case CALL_GATHER:
    case CALL_GATHERV:
    case CALL_SCATTER:
    case CALL_SCATTERV:
    case CALL_ALLGATHER:
    case CALL_ALLGATHERV:
    case CALL_ALLTOALL:
        return true;
    case CALL_REDUCE:
    case CALL_ALLREDUCE:
    case CALL_REDUCE_SCATTER:
    case CALL_REDUCE_SCATTER_BLOCK:
        /* Only then are the operands sure to be laid out alike by every member. */
        return op_is_predefined(call->reduction->op) && object_is_predefined(&call->reduction->type->object);
    default:
        return false;
    }
}

struct error *direct_run(struct direct *direct, const struct call *call, int tag);

/* Runs a barrier, bcast or reduce as part of a call that has `root`, and returns that call's first error.
 * After an `earlier` one it touches no data, and members that depend on this one's get an error too. */
struct error *direct_run_step(struct direct *direct, const struct call *step, int tag, int root,
                              struct error *earlier);
