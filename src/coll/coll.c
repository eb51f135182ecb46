#include "coll/coll.h"

#include <stdlib.h>

#include "base/memory.h"
#include "coll/algorithms/plan.h"
#include "coll/call.h"
#include "coll/direct/direct.h"
#include "coll/execution.h"
#include "coll/tag.h"

enum {
    /* Setting up the direct path costs about as much as this many small collectives save by it. */
    CALLS_BEFORE_DIRECT = 32,
    CALLS_BETWEEN_ATTEMPTS = 1024,
};

struct coll {
    struct team team;
    struct coll *local; /* NULL except in an intercommunicator */
    struct direct *direct;
    uint32_t sequence;
    int calls_until_direct; /* of those that it could serve; 0 if it is not to be tried */
};

static struct coll *make(struct object *owner, uint64_t context, int rank, struct ranks *targets)
{
    struct coll *coll = memory_zeroed(1, sizeof *coll);
    coll->team = (struct team){.owner = owner, .context = context, .rank = rank, .targets = targets};
    return coll;
}

struct coll *coll_new(struct object *owner, uint64_t context, int rank, struct ranks *local,
                      struct ranks *remote)
{
    struct coll *within = make(owner, context + 1, rank, local);
    within->calls_until_direct = CALLS_BEFORE_DIRECT;
    if (!remote)
        return within;
    struct coll *between = make(owner, context + 2, rank, remote);
    between->local = within;
    return between;
}

static void unmake(struct coll *coll)
{
    if (coll->direct)
        direct_leave(coll->direct);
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
    return (struct view){schedule, &coll->team, coll->team.rank, coll->team.targets->size, NULL};
}

/* Builds the schedule, and returns the tag to run it under. */
static int prepare(struct coll *coll, const struct call *call, struct schedule *schedule)
{
    int tag = tag_make(call->kind, coll->sequence++);
    struct view view = view_of(coll, schedule);
    schedule_init(schedule);
    if (!coll->local) {
        plan_within(&view, call);
        return tag;
    }
    struct view local = view_of(coll->local, schedule);
    plan_between(&local, &view, call);
    return tag | TAG_INTER;
}

static NOINLINE struct error *run_schedule(struct coll *coll, const struct call *call)
{
    struct execution execution;
    int tag = prepare(coll, call, &execution.schedule);
    return execution_run(&execution, coll->team.owner, tag);
}

static NOINLINE struct request *start_schedule(struct coll *coll, const struct call *call)
{
    struct execution *execution = memory_alloc(sizeof *execution);
    int tag = prepare(coll, call, &execution->schedule);
    return execution_start(execution, coll->team.owner, tag | TAG_NONBLOCKING);
}

/* Every member gets here in the same call, and learns from the places whether all had the memory. */
static COLD struct error *try_direct(struct coll *coll)
{
    struct ranks *members = coll->team.targets;
    if (!direct_suits(members))
        return NULL;
    uint64_t *places = memory_zeroed(members->size, sizeof *places);
    uint64_t own = direct_reserve(members->size);
    struct blocks send = {.first = buffer_of_bytes(&own, sizeof own)};
    struct blocks recv = {.first = buffer_of_bytes(places, sizeof own)};
    struct error *error = run_schedule(coll, &(struct call){CALL_ALLGATHER, .send = &send, .recv = &recv});
    /* After an error the reservation is kept: others may have heard of it. */
    if (!error)
        coll->direct = direct_join(members, coll->team.rank, places);
    if (!error && !coll->direct)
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
