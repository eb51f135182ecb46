#include "mpi/attribute/turns.h"

#include <stdlib.h>

#include "base/clock.h"
#include "base/list.h"
#include "base/lock.h"
#include "base/memory.h"

enum { NAP_MICROSECONDS = 50 };

/* What a thread waits for; `owner` is NULL while it runs. */
struct waiter {
    const struct object *owner;
    const struct keyval *key;
    bool is_being_followed;
};

struct turn {
    struct list link;
    const struct object *owner;
    const struct keyval *key;
    struct waiter *thread;
};

static _Thread_local struct waiter this_thread;
static struct list turns = {&turns, &turns};

struct turn *turn_begin(const struct object *owner, const struct keyval *key)
{
    struct turn *turn = memory_alloc(sizeof *turn);
    *turn = (struct turn){.owner = owner, .key = key, .thread = &this_thread};
    list_append(&turns, &turn->link);
    return turn;
}

void turn_end(struct turn *turn)
{
    list_remove(&turn->link);
    free(turn);
}

static bool holds_up(const struct turn *turn, const struct waiter *waiter)
{
    return turn->thread != waiter && turn->owner == waiter->owner &&
           (!waiter->key || turn->key == waiter->key);
}

static bool leads_to_this_thread(struct waiter *waiter)
{
    if (waiter == &this_thread || waiter->is_being_followed)
        return waiter == &this_thread;
    bool leads = false;
    waiter->is_being_followed = true;
    for (struct list *at = turns.next; at != &turns && !leads; at = at->next) {
        const struct turn *turn = CONTAINER_OF(at, struct turn, link);
        leads = holds_up(turn, waiter) && leads_to_this_thread(turn->thread);
    }
    waiter->is_being_followed = false;
    return leads;
}

/* A callback that waits for this thread stands still, so it is as if it had made this call itself. */
static bool must_wait(void)
{
    for (struct list *at = turns.next; at != &turns; at = at->next) {
        const struct turn *turn = CONTAINER_OF(at, struct turn, link);
        if (holds_up(turn, &this_thread) && !leads_to_this_thread(turn->thread))
            return true;
    }
    return false;
}

void turn_await(const struct object *owner, const struct keyval *key)
{
    this_thread = (struct waiter){.owner = owner, .key = key};
    while (must_wait()) {
        struct excursion excursion = lock_step_out();
        clock_sleep(NAP_MICROSECONDS * MICROSECOND);
        lock_step_in(excursion);
    }
    this_thread.owner = NULL;
}
