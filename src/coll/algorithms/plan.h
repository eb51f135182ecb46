/* plan.h - from a call to the steps of its schedule. */
#pragma once

#include "coll/algorithms/choice.h"
#include "coll/call.h"
#include "coll/node_layout.h"
#include "coll/schedule.h"

void plan_within(const struct view *view, const struct call *call);

/* For a team whose layout is not flat. With `may_go_direct`, which the members of a node agree on, the
 * schedule leaves what it can to the node's direct path. */
void plan_across_nodes(const struct view *view, struct node_layout *layout, const struct call *call,
                       bool may_go_direct);

/* For an intercommunicator. The rank in `remote` is this member's in `local`. */
void plan_between(const struct view *local, const struct view *remote, const struct call *call);

/* Whether this member can tell that nobody has anything to send. */
bool plan_is_empty(const struct call *call);

/* A member's single block: its own buffer or, in place, its block of `all`. */
struct buffer plan_own_block(const struct view *view, const struct blocks *own, const struct blocks *all);

/* How many elements of a reduction make a segment. */
static inline int64_t plan_segment_count(const struct reduction *reduction)
{
    if (reduction_bytes(reduction) <= SEGMENT_BYTES)
        return reduction->count;
    return larger(1, SEGMENT_BYTES / reduction->type->size);
}
