#include "coll/algorithms/plan.h"

#include "coll/algorithms/build.h"

struct buffer plan_own_block(const struct view *view, const struct blocks *own, const struct blocks *all)
{
    return blocks_are_in_place(own) ? blocks_at(all, view->rank) : own->first;
}

static bool has_data(const struct blocks *blocks)
{
    if (!blocks || blocks_are_in_place(blocks))
        return false;
    return !blocks_are_regular(blocks) || buffer_bytes(&blocks->first) > 0;
}

bool plan_is_empty(const struct call *call)
{
    if (call->kind == CALL_BARRIER || call->kind == CALL_GATHERV || call->kind == CALL_SCATTERV ||
        call->neighbourhood)
        return false;
    if (call->reduction)
        return reduction_bytes(call->reduction) == 0;
    return !has_data(call->send) && !has_data(call->recv);
}

static void plan_in_segments(const struct view *view, const struct call *call)
{
    int64_t limit = plan_segment_count(call->reduction);
    for (int64_t index = 0; index < call->reduction->count; index += limit) {
        struct reduction segment = reduction_part(call->reduction, index, limit);
        schedule_recycle_scratch(view->schedule);
        if (call->kind == CALL_REDUCE)
            build_reduce(view, &segment, call->root);
        else if (call->kind == CALL_ALLREDUCE)
            build_allreduce(view, &segment);
        else if (call->kind == CALL_SCAN)
            build_scan(view, &segment);
        else
            build_exscan(view, &segment);
    }
}

void plan_within(const struct view *view, const struct call *call)
{
    const struct blocks *send = call->send;
    const struct blocks *recv = call->recv;
    if (plan_is_empty(call))
        return;
    switch (call->kind) {
    case CALL_BARRIER:
        build_barrier(view);
        break;
    case CALL_BCAST:
        build_bcast(view, recv->first, call->root);
        break;
    case CALL_GATHER:
        build_gather(view, plan_own_block(view, send, recv), recv, call->root);
        break;
    case CALL_GATHERV:
        build_gatherv(view, plan_own_block(view, send, recv), recv, call->root);
        break;
    case CALL_SCATTER:
        build_scatter(view, send, plan_own_block(view, recv, send), call->root);
        break;
    case CALL_SCATTERV:
        build_scatterv(view, send, plan_own_block(view, recv, send), call->root);
        break;
    case CALL_ALLGATHER:
    case CALL_ALLGATHERV:
        step_copy(view, blocks_at(recv, view->rank), plan_own_block(view, send, recv));
        build_allgather(view, recv, NOBODY);
        break;
    case CALL_ALLTOALL:
    case CALL_ALLTOALLV:
    case CALL_ALLTOALLW:
        build_alltoall(view, send, recv);
        break;
    case CALL_REDUCE_SCATTER:
    case CALL_REDUCE_SCATTER_BLOCK:
        build_reduce_scatter(view, call->reduction, recv);
        break;
    case CALL_REDUCE:
    case CALL_ALLREDUCE:
    case CALL_SCAN:
    case CALL_EXSCAN:
        plan_in_segments(view, call);
        break;
    case CALL_NEIGHBOR_ALLGATHER:
    case CALL_NEIGHBOR_ALLGATHERV:
        build_neighbour_exchange(view, call->neighbourhood, send, true, recv);
        break;
    case CALL_NEIGHBOR_ALLTOALL:
    case CALL_NEIGHBOR_ALLTOALLV:
    case CALL_NEIGHBOR_ALLTOALLW:
        build_neighbour_exchange(view, call->neighbourhood, send, false, recv);
        break;
    }
}
