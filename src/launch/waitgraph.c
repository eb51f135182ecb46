/* Liveness spreads backwards along the waits. A wait for a whole communicator would be an edge for each of
 * its members, so waits are hung on a segment tree instead: a span is O(log count) tree nodes, and a rank
 * that turns out live frees whatever hangs on the path from its leaf to the root. Each node is visited once.
 */
#include "launch/waitgraph.h"

#include <stdlib.h>

#include "base/memory.h"
#include "base/numbers.h"

enum { NO_HOOK = 0, VISITED = -1 };

struct hook {
    int rank, next;
};

struct graph {
    struct waiter *snapshot;
    int count;
    int *first_hook; /* by node: the leaves begin at `count`, and the parent of n is n / 2 */
    struct hook *hooks;
    int hook_count, hook_capacity;
    int *pending; /* live ranks whose waiters have not been freed yet */
    int pending_count;
};

static void hang(struct graph *graph, int node, int rank)
{
    if (++graph->hook_count >= graph->hook_capacity) {
        graph->hook_capacity = 2 * graph->hook_count;
        graph->hooks = memory_resize(graph->hooks, graph->hook_capacity, sizeof *graph->hooks);
    }
    graph->hooks[graph->hook_count] = (struct hook){rank, graph->first_hook[node]};
    graph->first_hook[node] = graph->hook_count;
}

static void hang_span(struct graph *graph, struct process_span span, int rank)
{
    int low = graph->count + (int)clamp(span.first, 0, graph->count);
    int high = graph->count + (int)clamp(span.last + 1LL, 0, graph->count);
    for (; low < high; low /= 2, high /= 2) {
        if (low % 2 == 1)
            hang(graph, low++, rank);
        if (high % 2 == 1)
            hang(graph, --high, rank);
    }
}

static void mark(struct graph *graph, int rank)
{
    if (graph->snapshot[rank].is_live)
        return;
    graph->snapshot[rank].is_live = true;
    graph->pending[graph->pending_count++] = rank;
}

static void free_waiters_of(struct graph *graph, int rank)
{
    for (int node = graph->count + rank; node > 0 && graph->first_hook[node] != VISITED; node /= 2) {
        for (int hook = graph->first_hook[node]; hook != NO_HOOK; hook = graph->hooks[hook].next)
            mark(graph, graph->hooks[hook].rank);
        graph->first_hook[node] = VISITED;
    }
}

/* What a rank's liveness depends on. */
enum role { ROLE_LIVE, ROLE_DEAD_END, ROLE_AWAITS, ROLE_HEEDS_EVERYONE };

static enum role role_for_relief(const struct waiter *waiter)
{
    if (waiter->is_gone || waiter->has_exited || waiter->wait.kind == WAIT_STALLED)
        return ROLE_DEAD_END;
    if (waiter->quiet_for < waiter->wait.patience)
        return ROLE_LIVE;
    return waiter->wait.kind == WAIT_BLOCKED && !waiter->is_awake ? ROLE_AWAITS : ROLE_LIVE;
}

/* A rank in the last barrier sends nothing more, whoever joins it there. */
static enum role role_in_deadlock(const struct waiter *waiter, bool counts_as_stuck)
{
    if (waiter->is_gone)
        return ROLE_DEAD_END;
    if (!counts_as_stuck || waiter->has_exited || waiter->wait.kind == WAIT_NONE)
        return ROLE_LIVE;
    if (waiter->wait.heeds_everyone)
        return ROLE_HEEDS_EVERYONE;
    return waiter->wait.subject == SUBJECT_PARTING ? ROLE_DEAD_END : ROLE_AWAITS;
}

static enum role role_of(const struct waiter *waiter, struct criterion criterion)
{
    bool is_quiet = waiter->quiet_for >= criterion.quiet_for;
    switch (criterion.kind) {
    case CRITERION_PROOF:
        return role_in_deadlock(waiter, is_quiet && waiter->wait.doubt == DOUBT_NONE);
    case CRITERION_SUSPICION:
        /* A server may wait for its clients for any length of time. */
        return role_in_deadlock(waiter,
                                is_quiet && !waiter->is_absent && waiter->wait.doubt != DOUBT_OTHER_JOB);
    default:
        return role_for_relief(waiter);
    }
}

static void add_rank(struct graph *graph, int rank, struct criterion criterion)
{
    struct waiter *waiter = &graph->snapshot[rank];
    const struct process_set *awaited = &waiter->wait.awaited;
    waiter->is_live = false;
    switch (role_of(waiter, criterion)) {
    case ROLE_LIVE:
        mark(graph, rank);
        break;
    case ROLE_DEAD_END:
        break;
    case ROLE_AWAITS:
        for (int i = 0; i < smaller(awaited->span_count, WAIT_SPANS); i++)
            hang_span(graph, awaited->spans[i], rank);
        break;
    case ROLE_HEEDS_EVERYONE:
        hang_span(graph, (struct process_span){0, graph->count - 1}, rank);
        break;
    }
}

void waitgraph_mark_live(struct waiter *snapshot, int count, struct criterion criterion)
{
    struct graph graph = {.snapshot = snapshot,
                          .count = count,
                          .first_hook = memory_zeroed(2 * count, sizeof(int)),
                          .hooks = memory_zeroed(count, sizeof(struct hook)),
                          .hook_capacity = count,
                          .pending = memory_zeroed(count, sizeof(int))};
    for (int rank = 0; rank < count; rank++)
        add_rank(&graph, rank, criterion);
    while (graph.pending_count > 0)
        free_waiters_of(&graph, graph.pending[--graph.pending_count]);
    free(graph.first_hook);
    free(graph.hooks);
    free(graph.pending);
}

bool waitgraph_needs_relief(const struct waiter *waiter)
{
    return waitgraph_is_stuck(waiter) && waiter->wait.holds_parked_sends;
}
