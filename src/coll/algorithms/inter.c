/* Collectives between the two groups of an intercommunicator. Data that everyone needs or adds to passes
 * through the groups' leaders; blocks go straight to where they are needed. */
#include "coll/algorithms/build.h"
#include "coll/algorithms/plan.h"

enum { LEADER = 0 };

struct groups {
    const struct view *local, *remote;
    bool is_leader;
};

static void swap_between_leaders(const struct groups *groups, struct buffer outgoing, struct buffer incoming)
{
    if (!groups->is_leader)
        return;
    step_send(groups->remote, LEADER, outgoing);
    step_receive(groups->remote, LEADER, incoming);
    step_wait(groups->remote);
}

static void barrier(const struct groups *groups)
{
    struct buffer nothing = buffer_of_bytes(NULL, 0);
    build_barrier(groups->local);
    swap_between_leaders(groups, nothing, nothing);
    build_bcast(groups->local, nothing, LEADER);
}

static void bcast(const struct groups *groups, struct buffer data, int root)
{
    if (root == MPI_ROOT) {
        step_send(groups->remote, LEADER, data);
        return;
    }
    if (groups->is_leader) {
        step_receive(groups->remote, root, data);
        step_wait(groups->remote);
    }
    build_bcast(groups->local, data, LEADER);
}

static void receive_from_each(const struct view *remote, const struct blocks *all)
{
    for (int member = 0; member < remote->size; member++)
        step_receive(remote, member, blocks_at(all, member));
}

static void gather(const struct view *remote, const struct call *call)
{
    if (call->root == MPI_ROOT)
        receive_from_each(remote, call->recv);
    else
        step_send(remote, call->root, call->send->first);
}

static void scatter(const struct view *remote, const struct call *call)
{
    if (call->root != MPI_ROOT) {
        step_receive(remote, call->root, call->recv->first);
        return;
    }
    for (int member = 0; member < remote->size; member++)
        step_send(remote, member, blocks_at(call->send, member));
}

static void allgather(const struct groups *groups, struct buffer own, const struct blocks *all)
{
    step_send(groups->remote, LEADER, own);
    if (groups->is_leader)
        receive_from_each(groups->remote, all);
    step_wait(groups->remote);
    build_bcast(groups->local, blocks_range(all, 0, groups->remote->size), LEADER);
}

/* By distance, as within one group, with the smaller group padded to the size of the larger. */
static void exchange(const struct groups *groups, const struct call *call)
{
    const struct view *remote = groups->remote;
    int size = (int)larger(groups->local->size, remote->size);
    for (int distance = 0; distance < size; distance++) {
        int dest = member_after(remote->rank, distance, size);
        int source = member_after(remote->rank, -distance, size);
        if (dest < remote->size)
            step_send(remote, dest,
                      call->kind == CALL_ALLGATHERV ? call->send->first : blocks_at(call->send, dest));
        if (source < remote->size)
            step_receive(remote, source, blocks_at(call->recv, source));
    }
}

/* The result is the leader's only. */
static struct buffer reduce_to_leader(const struct groups *groups, struct reduction segment)
{
    if (groups->is_leader)
        segment.output = reduction_scratch(groups->local, &segment).base;
    build_reduce(groups->local, &segment, LEADER);
    return reduction_output(&segment);
}

static void reduce(const struct groups *groups, const struct reduction *segment, int root)
{
    if (root == MPI_ROOT) {
        step_receive(groups->remote, LEADER, reduction_output(segment));
        return;
    }
    struct buffer result = reduce_to_leader(groups, *segment);
    if (groups->is_leader)
        step_send(groups->remote, root, result);
}

static void allreduce(const struct groups *groups, const struct reduction *segment)
{
    swap_between_leaders(groups, reduce_to_leader(groups, *segment), reduction_output(segment));
    build_bcast(groups->local, reduction_output(segment), LEADER);
}

/* `index` is where the segment starts. The leader hands each member what falls within its share. */
static void reduce_scatter(const struct groups *groups, const struct call *call,
                           const struct reduction *segment, int64_t index)
{
    const struct view *local = groups->local;
    struct buffer theirs = groups->is_leader ? reduction_scratch(local, segment) : reduction_output(segment);
    swap_between_leaders(groups, reduce_to_leader(groups, *segment), theirs);
    int64_t start = 0;
    for (int member = 0; member < local->size; member++) {
        int64_t share = blocks_are_regular(call->recv) ? call->recv->first.count : call->recv->counts[member];
        int64_t first = larger(start, index);
        int64_t count = smaller(start + share, index + segment->count) - first;
        struct buffer from = elements_at(theirs.base, first - index, count, segment->type);
        struct buffer to = elements_at(call->reduction->output, first - start, count, segment->type);
        start += share;
        if (count <= 0)
            continue;
        if (groups->is_leader && member == LEADER)
            step_copy(local, to, from);
        else if (groups->is_leader)
            step_send(local, member, from);
        else if (member == local->rank)
            step_receive(local, LEADER, to);
    }
}

static void reduce_in_segments(const struct groups *groups, const struct call *call)
{
    if (reduction_bytes(call->reduction) == 0)
        return;
    int64_t limit = plan_segment_count(call->reduction);
    for (int64_t index = 0; index < call->reduction->count; index += limit) {
        struct reduction segment = reduction_part(call->reduction, index, limit);
        if (call->kind == CALL_REDUCE)
            reduce(groups, &segment, call->root);
        else if (call->kind == CALL_ALLREDUCE)
            allreduce(groups, &segment);
        else
            reduce_scatter(groups, call, &segment, index);
        step_wait(groups->local);
        schedule_recycle_scratch(groups->local->schedule);
    }
}

void plan_between(const struct view *local, const struct view *remote, const struct call *call)
{
    struct groups groups = {local, remote, local->rank == LEADER};
    if (call->root == MPI_PROC_NULL)
        return;
    switch (call->kind) {
    case CALL_BARRIER:
        barrier(&groups);
        break;
    case CALL_BCAST:
        bcast(&groups, call->recv->first, call->root);
        break;
    case CALL_GATHER:
    case CALL_GATHERV:
        gather(remote, call);
        break;
    case CALL_SCATTER:
    case CALL_SCATTERV:
        scatter(remote, call);
        break;
    case CALL_ALLGATHER:
        allgather(&groups, call->send->first, call->recv);
        break;
    case CALL_ALLGATHERV:
    case CALL_ALLTOALL:
    case CALL_ALLTOALLV:
    case CALL_ALLTOALLW:
        exchange(&groups, call);
        break;
    default: /* MPI defines no scans between groups */
        reduce_in_segments(&groups, call);
        break;
    }
    step_wait(local);
}
