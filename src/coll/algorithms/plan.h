/* plan.h - from a call to the steps of its schedule. */
#pragma once

#include "coll/algorithms/choice.h"
#include "coll/call.h"
#include "coll/schedule.h"

void plan_within(const struct view *view, const struct call *call);

/* For an intercommunicator. The rank in `remote` is this member's in `local`. */
void plan_between(const struct view *local, const struct view *remote, const struct call *call);

/* How many elements of a reduction make a segment. */
static inline int64_t plan_segment_count(const struct reduction *reduction)
{
    if (reduction_bytes(reduction) <= SEGMENT_BYTES)
        return reduction->count;
    return larger(1, SEGMENT_BYTES / reduction->type->size);
}
