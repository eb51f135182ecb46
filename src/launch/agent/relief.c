#include "launch/agent/relief.h"

#include "base/memory.h"
#include "launch/agent/node.h"
#include "launch/waitgraph.h"

static struct waiter *now, *before;
static bool has_before;

/* False if no rank could use relief, which is nearly always so and makes the graph needless. */
static bool take_snapshot(int count)
{
    bool has_parked_sends = false;
    for (int i = 0; i < count; i++) {
        const struct local_rank *rank = &this_node.ranks[i];
        now[i].serial = board_read_wait(rank->slot, &now[i].wait);
        /* A rank that has been woken but has not had a processor yet still shows its old wait. */
        if (now[i].wait.kind == WAIT_BLOCKED && !board_is_armed(rank->slot))
            now[i].wait.kind = WAIT_NONE;
        now[i].is_gone = rank->has_exited || atomic_load(&rank->slot->state) == RANK_FINALIZED;
        has_parked_sends |= now[i].wait.holds_parked_sends;
    }
    return has_parked_sends;
}

static void relieve(int count)
{
    for (int i = 0; i < count; i++) {
        if (!waitgraph_needs_relief(&now[i]))
            continue;
        atomic_fetch_add(&this_node.ranks[i].slot->relief, 1);
        board_wake(this_node.ranks[i].slot);
        has_before = false; /* the next relief needs two new snapshots */
    }
}

void relief_check(void)
{
    int count = this_node.rank_count;
    if (!now) {
        now = memory_zeroed(count, sizeof *now);
        before = memory_zeroed(count, sizeof *before);
    }
    if (!take_snapshot(count)) {
        has_before = false;
        return;
    }
    waitgraph_mark_live(now, count);
    bool is_steady = has_before && waitgraph_is_steady(before, now, count);
    has_before = true;
    if (is_steady)
        relieve(count);
    struct waiter *oldest = before;
    before = now;
    now = oldest;
}
