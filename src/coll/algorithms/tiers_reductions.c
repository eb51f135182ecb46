/* Reductions and scans across nodes. */
#include <stdlib.h>

#include "coll/algorithms/build.h"
#include "coll/algorithms/plan.h"
#include "coll/algorithms/tiers.h"
#include "coll/direct/direct.h"

/* Leaves the node's result in the leader's output, and returns the leader's part in the rest. */
static struct reduction reduce_within_node(const struct tiers *tiers, struct reduction segment)
{
    if (tiers->node.size == 1)
        return segment;
    struct call call = {CALL_REDUCE, tiers->leader, .reduction = &segment};
    if (tiers->may_go_direct && direct_serves(&call))
        step_direct(&tiers->node, &call);
    else
        build_reduce(&tiers->node, &segment, tiers->leader);
    segment.input = segment.output;
    return segment;
}

static void reduce(const struct tiers *tiers, struct reduction segment)
{
    if (tiers->is_leader && tiers->layout->node != tiers->root_node && tiers->node.size > 1)
        segment.output = reduction_scratch(tiers->team, &segment).base;
    segment = reduce_within_node(tiers, segment);
    if (tiers->is_leader)
        build_reduce(&tiers->leaders, &segment, tiers->root_node);
}

static void allreduce(const struct tiers *tiers, struct reduction segment)
{
    segment = reduce_within_node(tiers, segment);
    if (tiers->is_leader)
        build_allreduce(&tiers->leaders, &segment);
    tiers_bcast_within_node(tiers, reduction_output(&segment));
}

/* Like an allreduce, but it gives each node only its own members' shares of the output. */
static void reduce_to_owning_nodes(const struct tiers *tiers, struct reduction segment, int64_t index,
                                   struct shares shares)
{
    shares.bundles = &tiers->layout->starts;
    struct stretch owned = stretch_overlap(shares_at(&shares, tiers->layout->node),
                                           (struct stretch){index, index + segment.count});
    struct buffer landing = stretch_in(owned, segment.output, index, segment.type);
    segment = reduce_within_node(tiers, segment);
    if (tiers->is_leader)
        build_scattering(&tiers->leaders, segment, index, &shares, landing.base);
    if (landing.count > 0)
        tiers_bcast_within_node(tiers, landing);
}

/* Each member keeps what falls within its share of the segment at `index`. In place, that overwrites only
 * input that has been used. */
static void reduce_scatter(const struct tiers *tiers, const struct reduction *whole, struct reduction segment,
                           int64_t index, const struct shares *shares)
{
    segment.output = reduction_scratch(tiers->team, &segment).base;
    if (tiers->layout->is_consecutive && choose_to_halve_segments(&tiers->leaders, reduction_bytes(whole)))
        reduce_to_owning_nodes(tiers, segment, index, *shares);
    else
        allreduce(tiers, segment);
    struct stretch share = shares_at(shares, tiers->team->rank);
    struct stretch kept = stretch_overlap(share, (struct stretch){index, index + segment.count});
    step_copy(tiers->team, stretch_in(kept, whole->output, share.first, segment.type),
              stretch_in(kept, segment.output, index, segment.type));
}

/* Scans within the node, and returns where the leader has the node's total: in `spare`, unless it is alone.
 */
static struct buffer scan_within_node(const struct view *node, struct reduction segment, bool is_exclusive,
                                      struct buffer spare)
{
    int last = node->size - 1;
    struct reduction inclusive = segment;
    if (is_exclusive)
        inclusive.output = reduction_scratch(node, &segment).base;
    build_scan(node, &inclusive);
    struct buffer running = reduction_output(&inclusive);
    if (last == 0)
        return running;
    if (is_exclusive || node->rank == last)
        step_send(node, member_after(node->rank, 1, node->size), running);
    if (is_exclusive || node->rank == 0)
        step_receive(node, member_after(node->rank, -1, node->size),
                     node->rank == 0 ? spare : reduction_output(&segment));
    step_wait(node);
    return spare;
}

/* The leaders work out what all earlier nodes come to, and each member puts that before its own result. */
static void scan(const struct tiers *tiers, struct reduction segment, bool is_exclusive)
{
    struct buffer earlier = reduction_scratch(tiers->team, &segment);
    struct reduction of_nodes = segment;
    of_nodes.input = scan_within_node(&tiers->node, segment, is_exclusive, earlier).base;
    of_nodes.output = earlier.base;
    if (tiers->is_leader)
        build_exscan(&tiers->leaders, &of_nodes);
    if (tiers->layout->node == 0)
        return;
    tiers_bcast_within_node(tiers, earlier);
    if (is_exclusive && tiers->is_leader)
        step_copy(tiers->team, reduction_output(&segment), earlier);
    else
        step_combine(tiers->team, segment.op, earlier.base, segment.output, reduction_output(&segment));
}

void tiers_reduce(const struct tiers *tiers, const struct call *call)
{
    bool scatters = call->kind == CALL_REDUCE_SCATTER || call->kind == CALL_REDUCE_SCATTER_BLOCK;
    struct shares shares = scatters ? shares_from(call->recv, tiers->team->size) : (struct shares){0};
    int64_t limit = plan_segment_count(call->reduction);
    for (int64_t index = 0; index < call->reduction->count; index += limit) {
        struct reduction segment = reduction_part(call->reduction, index, limit);
        schedule_recycle_scratch(tiers->team->schedule);
        if (scatters)
            reduce_scatter(tiers, call->reduction, segment, index, &shares);
        else if (call->kind == CALL_REDUCE)
            reduce(tiers, segment);
        else if (call->kind == CALL_ALLREDUCE)
            allreduce(tiers, segment);
        else
            scan(tiers, segment, call->kind == CALL_EXSCAN);
    }
    free(shares.starts);
}
