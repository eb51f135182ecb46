/* Barrier and broadcast across nodes, and which calls go that way. */
#include "coll/algorithms/tiers.h"

#include "coll/algorithms/build.h"
#include "coll/algorithms/plan.h"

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
    tiers.leaders.members_per_link = 1;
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

static bool has_small_blocks(const struct view *view, const struct blocks *own, const struct blocks *all)
{
    struct buffer block = plan_own_block(view, own, all);
    return choose_to_bundle(buffer_bytes(&block));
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
    case CALL_SCAN:
    case CALL_EXSCAN:
        return layout->is_consecutive;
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
        tiers_reduce(&tiers, call);
        break;
    }
}
