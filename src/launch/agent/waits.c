#include "launch/agent/waits.h"

#include "launch/agent/node.h"

static bool has_asked;

static struct waiter look_at(const struct local_rank *rank)
{
    struct waiter waiter = {.is_gone = rank->has_exited || atomic_load(&rank->slot->state) == RANK_FINALIZED};
    waiter.serial = board_read_wait(rank->slot, &waiter.wait);
    /* A rank that has been woken but has not had a processor yet still shows its old wait. */
    if (waiter.wait.kind == WAIT_BLOCKED && !board_is_armed(rank->slot))
        waiter.wait.kind = WAIT_NONE;
    return waiter;
}

void waits_check(void)
{
    for (int i = 0; i < this_node.rank_count && !has_asked; i++) {
        struct waiter waiter = look_at(&this_node.ranks[i]);
        has_asked = !waiter.is_gone && waiter.wait.holds_parked_sends;
        if (has_asked)
            channel_send(&this_node.channel, FRAME_SURVEY_WANTED, NULL, 0);
    }
}

void waits_report(void)
{
    has_asked = false;
    struct evbuffer *waits = evbuffer_new();
    for (int i = 0; i < this_node.rank_count; i++) {
        struct rank_wait wait = {this_node.ranks[i].number, look_at(&this_node.ranks[i])};
        if (!wait.waiter.is_gone)
            evbuffer_add(waits, &wait, sizeof wait);
    }
    channel_pass(&this_node.channel, FRAME_WAITS, waits);
    evbuffer_free(waits);
}

void waits_relieve(int number)
{
    struct board_slot *slot = node_find_rank(number)->slot;
    atomic_fetch_add(&slot->relief, 1);
    board_wake(slot);
}
