#include "coll/coll.h"

#include <stdlib.h>

#include "base/memory.h"
#include "base/settings.h"
#include "boot/boot.h"
#include "coll/algorithms/build.h"
#include "coll/algorithms/plan.h"
#include "coll/call.h"
#include "coll/direct/direct.h"
#include "coll/execution.h"
#include "coll/inspection.h"
#include "coll/kept_tags.h"
#include "coll/node_layout.h"
#include "coll/tag.h"
#include "msg/stall.h"
#include "transport/jobs.h"

enum {
    /* Setting up the direct path costs about as much as this many small collectives save by it. */
    CALLS_BEFORE_DIRECT = 32,
    CALLS_BETWEEN_ATTEMPTS = 1024,
};

struct coll {
    struct team team;
    struct coll *local;         /* NULL except in an intercommunicator */
    struct node_layout *layout; /* from the first call that needs it */
    struct direct *direct;      /* of a team on one node */
    struct direct *node_direct; /* of this node's members, in a team on several */
    uint32_t sequence;          /* of blocking calls */
    uint64_t deferred_sequence; /* of nonblocking and persistent ones */
    struct kept_tags kept;
    int calls_until_direct; /* of those that it could serve; 0 if it is not to be tried */
};

static struct coll *make(struct object *owner, uint64_t context, int rank, struct ranks *targets)
{
    struct coll *coll = memory_zeroed(1, sizeof *coll);
    coll->team = (struct team){.owner = owner, .context = context, .rank = rank, .targets = targets};
    kept_tags_init(&coll->kept);
    return coll;
}

void coll_setup(void)
{
    stall_inspect_with(inspection_run);
}

struct coll *coll_new(struct object *owner, uint64_t context, int rank, struct ranks *local,
                      struct ranks *remote)
{
    struct coll *within = make(owner, context + CHANNEL_WITHIN_GROUP, rank, local);
    within->calls_until_direct = CALLS_BEFORE_DIRECT;
    if (!remote)
        return within;
    struct coll *between = make(owner, context + CHANNEL_BETWEEN_GROUPS, rank, remote);
    between->local = within;
    return between;
}

static void unmake(struct coll *coll)
{
    if (coll->direct)
        direct_leave(coll->direct);
    if (coll->node_direct)
        direct_leave(coll->node_direct);
    if (coll->layout)
        node_layout_release(coll->layout);
    team_discard_messages(&coll->team);
    free(coll);
}

void coll_free(struct coll *coll)
{
    if (coll->local)
        unmake(coll->local);
    unmake(coll);
}

struct coll *coll_local(struct coll *coll)
{
    return coll->local ? coll->local : coll;
}

static struct view view_of(const struct coll *coll, struct schedule *schedule)
{
    return (struct view){schedule, &coll->team, coll->team.rank, coll->team.targets->size, .members = NULL};
}

/* NULL where the nodes make no difference. Without shared memory, each process is a node to itself. */
static struct node_layout *layout_of(struct coll *coll)
{
    if (job.nodes.node_count == 1 || job.nodes.node_count == job.size ||
        !(settings.transports & TRANSPORT_SHM))
        return NULL;
    /* Jobs do not know each other's nodes, and all members must plan alike. */
    if (!coll->layout && jobs_any_is_foreign(coll->team.targets))
        return NULL;
    if (!coll->layout)
        coll->layout = node_layout_share(&job.nodes, coll->team.targets, coll->team.rank);
    return node_layout_is_flat(coll->layout) ? NULL : coll->layout;
}

/* Every member gets the same answer. Where the nodes are not known, each is taken to have one member. */
static int members_per_link(struct coll *coll)
{
    if (job.nodes.node_count == 1 && (settings.transports & TRANSPORT_SHM))
        return jobs_any_is_foreign(coll->team.targets) ? 1 : 0;
    layout_of(coll);
    return coll->layout ? node_layout_members_per_link(coll->layout) : 1;
}

static void prepare(struct coll *coll, const struct call *call, int tag, struct execution *execution,
                    bool may_go_direct)
{
    struct view view = view_of(coll, &execution->schedule);
    execution->team = &coll->team;
    execution->tag = tag;
    execution->root = call->root;
    execution->suits_attendant = call->suits_attendant;
    schedule_init(&execution->schedule);
    if (coll->local) {
        struct view local = view_of(coll->local, &execution->schedule);
        local.members_per_link = members_per_link(coll->local);
        execution->tag |= TAG_INTER;
        plan_between(&local, &view, call);
        return;
    }
    struct node_layout *layout = layout_of(coll);
    view.members_per_link = members_per_link(coll);
    if (layout)
        plan_across_nodes(&view, layout, call, may_go_direct);
    else
        plan_within(&view, call);
}

static NOINLINE struct error *run_schedule(struct coll *coll, const struct call *call)
{
    struct execution execution;
    prepare(coll, call, tag_make(call->kind, coll->sequence++), &execution, coll->node_direct != NULL);
    return execution_run(&execution, coll->node_direct);
}

static NOINLINE struct request *start_schedule(struct coll *coll, const struct call *call)
{
    struct execution *execution = memory_alloc(sizeof *execution);
    prepare(coll, call, tag_make(call->kind, coll->deferred_sequence++) | TAG_NONBLOCKING, execution, false);
    return execution_start(execution);
}

/* Every member of the node gets here in the same call, and learns from the places whether all had the memory.
 * Other nodes may not be trying, so the exchange takes no number of the team's sequence. */
static COLD struct error *try_direct(struct coll *coll)
{
    struct execution execution = {.team = &coll->team, .tag = tag_make(TAG_SETUP, coll->sequence)};
    struct view team = view_of(coll, &execution.schedule);
    const struct node_layout *layout = layout_of(coll);
    struct view node = layout ? view_of_some(&team, &layout->neighbours, layout->local_rank) : team;
    if (!direct_suits(&node))
        return NULL;
    uint64_t *places = memory_zeroed(node.size, sizeof *places);
    struct direct *reserved = direct_reserve(&node, &places[node.rank]);
    schedule_init(&execution.schedule);
    build_allgather(&node, &(struct blocks){.first = buffer_of_bytes(places, sizeof *places)}, NOBODY);
    struct error *error = execution_run(&execution, NULL);
    if (reserved && error)
        direct_leave(reserved);
    struct direct *direct = reserved && !error ? direct_join(reserved, places) : NULL;
    if (layout)
        coll->node_direct = direct;
    else
        coll->direct = direct;
    if (!error && !direct)
        coll->calls_until_direct = CALLS_BETWEEN_ATTEMPTS;
    free(places);
    return error;
}

struct error *coll_call(struct coll *coll, const struct call *call, struct request **request)
{
    if (request) {
        *request = start_schedule(coll, call);
        return NULL;
    }
    if (coll->local || !direct_serves(call))
        return run_schedule(coll, call);
    if (likely(coll->direct))
        return direct_run(coll->direct, call, tag_make(call->kind, coll->sequence++));
    bool has_proved_busy = coll->calls_until_direct > 0 && --coll->calls_until_direct == 0;
    struct error *error = has_proved_busy ? try_direct(coll) : NULL;
    return error ? error : run_schedule(coll, call);
}

NOINLINE struct error *coll_call_init(struct coll *coll, const struct call *call, struct request **request)
{
    int tag = 0;
    struct error *error = kept_tags_choose(&coll->kept, coll, call->kind, &coll->deferred_sequence, &tag);
    if (error)
        return error;
    struct execution *execution = memory_alloc(sizeof *execution);
    prepare(coll, call, tag, execution, false);
    list_append(&coll->kept.executions, &execution->among_kept);
    return execution_keep(execution, request);
}

struct error *coll_barrier(struct coll *coll)
{
    return coll_call(coll, &(struct call){.kind = CALL_BARRIER}, NULL);
}

struct error *coll_bcast(struct coll *coll, const struct buffer *data, int root)
{
    return coll_ibcast(coll, data, root, NULL);
}

struct error *coll_ibcast(struct coll *coll, const struct buffer *data, int root, struct request **request)
{
    struct blocks blocks = {.first = *data};
    return coll_call(coll, &(struct call){CALL_BCAST, root, .recv = &blocks}, request);
}

struct error *coll_allgather(struct coll *coll, const struct buffer *mine, const struct buffer *each)
{
    struct blocks send = {.first = *mine};
    struct blocks recv = {.first = *each};
    return coll_call(coll, &(struct call){CALL_ALLGATHER, .send = &send, .recv = &recv}, NULL);
}
