#include "mpi/attribute/turns.h"

#include <pthread.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/list.h"
#include "base/lock.h"
#include "base/memory.h"

enum { NAP_MICROSECONDS = 50 };

struct turn {
    struct list link;
    const struct object *owner;
    const struct keyval *key;
    pthread_t thread;
};

static struct list turns = {&turns, &turns};

struct turn *turn_begin(const struct object *owner, const struct keyval *key)
{
    struct turn *turn = memory_alloc(sizeof *turn);
    *turn = (struct turn){.owner = owner, .key = key, .thread = pthread_self()};
    list_append(&turns, &turn->link);
    return turn;
}

void turn_end(struct turn *turn)
{
    list_remove(&turn->link);
    free(turn);
}

static bool is_taken(const struct object *owner, const struct keyval *key)
{
    for (struct list *at = turns.next; at != &turns; at = at->next) {
        const struct turn *turn = CONTAINER_OF(at, struct turn, link);
        if (turn->owner == owner && (!key || turn->key == key) &&
            !pthread_equal(turn->thread, pthread_self()))
            return true;
    }
    return false;
}

void turn_await(const struct object *owner, const struct keyval *key)
{
    while (is_taken(owner, key)) {
        struct excursion excursion = lock_step_out();
        clock_sleep(NAP_MICROSECONDS * MICROSECOND);
        lock_step_in(excursion);
    }
}
