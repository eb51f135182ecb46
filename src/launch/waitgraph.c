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

static void add_rank(struct graph *graph, int rank)
{
    struct waiter *waiter = &graph->snapshot[rank];
    waiter->is_live = false;
    if (waiter->is_gone || waiter->wait.kind == WAIT_STALLED)
        return;
    if (waiter->wait.kind != WAIT_BLOCKED) {
        mark(graph, rank);
        return;
    }
    for (int i = 0; i < smaller(waiter->wait.awaited.span_count, WAIT_SPANS); i++)
        hang_span(graph, waiter->wait.awaited.spans[i], rank);
}

void waitgraph_mark_live(struct waiter *snapshot, int count)
{
    struct graph graph = {.snapshot = snapshot,
                          .count = count,
                          .first_hook = memory_zeroed(2 * count, sizeof(int)),
                          .hooks = memory_zeroed(count, sizeof(struct hook)),
                          .hook_capacity = count,
                          .pending = memory_zeroed(count, sizeof(int))};
    for (int rank = 0; rank < count; rank++)
        add_rank(&graph, rank);
    while (graph.pending_count > 0)
        free_waiters_of(&graph, graph.pending[--graph.pending_count]);
    free(graph.first_hook);
    free(graph.hooks);
    free(graph.pending);
}

bool waitgraph_is_steady(const struct waiter *before, const struct waiter *now, int count)
{
    for (int rank = 0; rank < count; rank++) {
        if (!now[rank].is_live && (before[rank].is_live || before[rank].serial != now[rank].serial))
            return false;
    }
    return true;
}

bool waitgraph_needs_relief(const struct waiter *waiter)
{
    return !waiter->is_live && !waiter->is_gone && waiter->wait.holds_parked_sends;
}
