/* reduce.h - what the direct reductions share. As in combiner.h, sizes and offsets count padding too. */
#pragma once

#include "coll/direct/combiner.h"
#include "coll/direct/round.h"

/* Some of a reduction's elements. */
struct byte_range {
    int64_t start, bytes;
};

static inline int64_t span_of(const struct reduction *reduction)
{
    return reduction->count * reduction->type->extent;
}

static inline bool gets_result(const struct direct *direct, int root)
{
    return root == EVERYONE || root == direct->rank;
}

/* Its `count` operands are still to be set. */
static inline struct combiner combiner_for(const struct direct *direct, const struct reduction *reduction,
                                           int count)
{
    return (struct combiner){.combine = op_kernel(reduction->op, reduction->type),
                             .strip_bytes = combiner_strip_bytes(reduction->type),
                             .operands = direct->operands,
                             .count = count,
                             .partials = direct->partials + STRIP_BYTES};
}

/* Each member works out its share of the elements, which the caller has set in `members`. */
void reduce_shares(struct direct *direct, const struct reduction *reduction, int64_t longest);

/* Each member works out a slice of the elements, and passes it on. */
void reduce_in_slices(struct direct *direct, const struct reduction *reduction, int root);

/* An allreduce for a crowded node, whose boxes stay in no core's cache. Each finished slice is posted once,
 * so only the first of a core's ranks has to fetch it. */
void reduce_in_posted_slices(struct direct *direct, const struct reduction *reduction);
