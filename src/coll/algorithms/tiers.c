/* Barrier, broadcast and reductions across nodes, and which calls go that way. */
#include "coll/algorithms/tiers.h"

#include "coll/algorithms/build.h"
#include "coll/algorithms/plan.h"
#include "coll/direct/direct.h"

static void let_root_lead(struct tiers *tiers, int root)
{
    struct node_layout *layout = tiers->layout;
    tiers->root_node = node_layout_node_of(layout, root);
    tiers->leaders.stand_in.member = tiers->root_node;
    tiers->leaders.stand_in.distance = root - ranks_at(&layout->leaders, tiers->root_node);
    if (tiers->root_node == layout->node)
        tiers->leader = ranks_find(&layout->neighbours, root);
}

static struct tiers tiers_for(const struct view *view, struct node_layout *layout, const struct call *call)
{
    struct tiers tiers = {
        .team = view,
        .layout = layout,
        .node = view_of_some(view, &layout->neighbours, layout->local_rank),
        .leaders = view_of_some(view, &layout->leaders, layout->node),
    };
    if (call->kind == CALL_BCAST || call->kind == CALL_REDUCE || call->kind == CALL_GATHER ||
        call->kind == CALL_SCATTER)
        let_root_lead(&tiers, call->root);
    tiers.leaders.is_of_leaders = true;
    tiers.is_leader = tiers.node.rank == tiers.leader;
    return tiers;
}

void tiers_bcast_within_node(const struct tiers *tiers, struct buffer data)
{
    if (tiers->may_go_direct && buffer_bytes(&data) > 0)
        step_direct(&tiers->node,
                    &(struct call){CALL_BCAST, tiers->leader, .recv = &(struct blocks){.first = data}});
    else
        build_bcast(&tiers->node, data, tiers->leader);
}

static void barrier(const struct tiers *tiers)
{
    struct buffer nothing = buffer_of_bytes(NULL, 0);
    struct call meeting = {.kind = CALL_BARRIER};
    if (tiers->may_go_direct)
        step_direct(&tiers->node, &meeting);
    else
        build_gather(&tiers->node, nothing, &(struct blocks){.first = nothing}, tiers->leader);
    if (tiers->is_leader)
        build_barrier(&tiers->leaders);
    if (tiers->may_go_direct)
        step_direct(&tiers->node, &meeting);
    else
        build_bcast(&tiers->node, nothing, tiers->leader);
}

static void bcast(const struct tiers *tiers, struct buffer data)
{
    if (tiers->is_leader)
        build_bcast(&tiers->leaders, data, tiers->root_node);
    tiers_bcast_within_node(tiers, data);
}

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

/* The elements of a reduce-scatter's result that a member gets. */
struct share {
    int64_t start, count;
};

static struct share share_of(const struct blocks *shares, int rank)
{
    if (blocks_are_regular(shares))
        return (struct share){rank * shares->first.count, shares->first.count};
    struct share share = {0, shares->counts[rank]};
    for (int member = 0; member < rank; member++)
        share.start += shares->counts[member];
    return share;
}

/* An allreduce of the segment at `index`, of which each member keeps what falls within its share. In place,
 * that overwrites only input that has been used. */
static void reduce_scatter(const struct tiers *tiers, const struct call *call, struct reduction segment,
                           int64_t index)
{
    struct share share = share_of(call->recv, tiers->team->rank);
    int64_t first = larger(share.start, index);
    int64_t count = smaller(share.start + share.count, index + segment.count) - first;
    segment.output = reduction_scratch(tiers->team, &segment).base;
    allreduce(tiers, segment);
    if (count > 0)
        step_copy(tiers->team, elements_at(call->reduction->output, first - share.start, count, segment.type),
                  elements_at(segment.output, first - index, count, segment.type));
}

static void reduce_in_segments(const struct tiers *tiers, const struct call *call)
{
    int64_t limit = plan_segment_count(call->reduction);
    for (int64_t index = 0; index < call->reduction->count; index += limit) {
        struct reduction segment = reduction_part(call->reduction, index, limit);
        schedule_recycle_scratch(tiers->team->schedule);
        if (call->kind == CALL_REDUCE)
            reduce(tiers, segment);
        else if (call->kind == CALL_ALLREDUCE)
            allreduce(tiers, segment);
        else
            reduce_scatter(tiers, call, segment, index);
    }
}

static bool has_small_blocks(const struct view *view, const struct blocks *own, const struct blocks *all)
{
    struct buffer block = plan_own_block(view, own, all);
    return choose_gather(view->size, buffer_bytes(&block)) == ALGORITHM_TREE;
}

/* Whether going by way of the leaders helps, and gives the result that MPI defines. */
static bool suits(const struct view *view, const struct node_layout *layout, const struct call *call)
{
    switch (call->kind) {
    case CALL_BARRIER:
    case CALL_BCAST:
    case CALL_ALLGATHER:
    case CALL_ALLGATHERV:
        return true;
    case CALL_GATHER:
        return has_small_blocks(view, call->send, call->recv);
    case CALL_SCATTER:
        return has_small_blocks(view, call->recv, call->send);
    case CALL_REDUCE:
    case CALL_ALLREDUCE:
    case CALL_REDUCE_SCATTER:
    case CALL_REDUCE_SCATTER_BLOCK:
        return call->reduction->op->is_commutative || layout->is_consecutive;
    default:
        return false;
    }
}

void plan_across_nodes(const struct view *view, struct node_layout *layout, const struct call *call,
                       bool may_go_direct)
{
    if (plan_is_empty(call) || !suits(view, layout, call)) {
        plan_within(view, call);
        return;
    }
    struct tiers tiers = tiers_for(view, layout, call);
    tiers.may_go_direct = may_go_direct;
    switch (call->kind) {
    case CALL_BARRIER:
        barrier(&tiers);
        break;
    case CALL_BCAST:
        bcast(&tiers, call->recv->first);
        break;
    case CALL_GATHER:
        tiers_gather(&tiers, plan_own_block(view, call->send, call->recv), call->recv);
        break;
    case CALL_SCATTER:
        tiers_scatter(&tiers, call->send, plan_own_block(view, call->recv, call->send));
        break;
    case CALL_ALLGATHER:
    case CALL_ALLGATHERV:
        step_copy(view, blocks_at(call->recv, view->rank), plan_own_block(view, call->send, call->recv));
        tiers_allgather(&tiers, call->recv);
        break;
    default:
        reduce_in_segments(&tiers, call);
        break;
    }
}
