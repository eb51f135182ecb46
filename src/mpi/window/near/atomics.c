#include "mpi/window/near/atomics.h"

#include <string.h>

#include "mpi/window/control.h"
#include "mpi/window/waits.h"

/* A value travels in the low bytes of a word. */
_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "a value starts where its word does");

static ALWAYS_INLINE void copy_value(void *to, const void *from, int bytes)
{
    if (bytes == 8)
        memcpy(to, from, 8);
    else if (bytes == 4)
        memcpy(to, from, 4);
    else
        memcpy(to, from, bytes);
}

static ALWAYS_INLINE uint64_t word_of(const void *value, int bytes)
{
    uint32_t half;
    uint64_t word = 0;
    if (bytes != 4) {
        copy_value(&word, value, bytes);
        return word;
    }
    memcpy(&half, value, sizeof half);
    return half;
}

static uint64_t load(void *value, int bytes)
{
    switch (bytes) {
    case 1:
        return atomic_load((_Atomic uint8_t *)value);
    case 2:
        return atomic_load((_Atomic uint16_t *)value);
    case 4:
        return atomic_load((_Atomic uint32_t *)value);
    default:
        return atomic_load((_Atomic uint64_t *)value);
    }
}

/* Returns what was there. */
static uint64_t swap_if(void *value, int bytes, uint64_t expected, uint64_t word)
{
    switch (bytes) {
    case 1:
        return __sync_val_compare_and_swap((uint8_t *)value, expected, word);
    case 2:
        return __sync_val_compare_and_swap((uint16_t *)value, expected, word);
    case 4:
        return __sync_val_compare_and_swap((uint32_t *)value, expected, word);
    default:
        return __sync_val_compare_and_swap((uint64_t *)value, expected, word);
    }
}

/* Returns what was there. */
static uint64_t apply(void *value, const struct unit *unit, const struct op *op, const void *origin)
{
    int bytes = unit->size;
    if (op->kind == OP_SUM && unit->family == FAMILY_INTEGER && bytes == 8)
        return atomic_fetch_add((_Atomic uint64_t *)value, word_of(origin, 8));
    if (op->kind == OP_SUM && unit->family == FAMILY_INTEGER && bytes == 4)
        return atomic_fetch_add((_Atomic uint32_t *)value, word_of(origin, 4));
    uint64_t old = load(value, bytes);
    while (op->kind != OP_NO_OP) {
        uint64_t word = old;
        op_combine_packed(op, unit, origin, &word, bytes);
        uint64_t found = swap_if(value, bytes, old, word_of(&word, bytes));
        if (found == old)
            break;
        old = found;
    }
    return old;
}

static void stop_touching(struct win *win)
{
    atomic_store_explicit(&window_self(win)->control->touching, 0, memory_order_release);
}

static bool try_touching(struct win *win, int rank)
{
    struct target *target = &win->targets[rank];
    if (unlikely(!target->knows_of_atomics)) {
        control_join(target->control, ROLE_ATOMIC_USER, win->rank);
        target->knows_of_atomics = true;
    }
    atomic_store(&window_self(win)->control->touching, rank + 1);
    if (likely(atomic_load(&target->control->guard) == 0))
        return true;
    stop_touching(win);
    return false;
}

bool atomics_try_accumulate(struct win *win, int rank, void *value, const struct unit *unit,
                            const struct op *op, const void *origin, void *result)
{
    if (!try_touching(win, rank))
        return false;
    uint64_t old = apply(value, unit, op, origin);
    stop_touching(win);
    if (result)
        copy_value(result, &old, unit->size);
    return true;
}

bool atomics_try_swap(struct win *win, int rank, void *value, int bytes, const void *origin,
                      const void *expected, void *result)
{
    if (!try_touching(win, rank))
        return false;
    uint64_t old = swap_if(value, bytes, word_of(expected, bytes), word_of(origin, bytes));
    stop_touching(win);
    copy_value(result, &old, bytes);
    return true;
}

/* Nobody stays long, so nobody is woken: the wait ends while it still spins, unless a rank is descheduled. */
struct guarding {
    struct condition condition;
    struct win *win;
    int rank;
    bool has_tried, is_taken;
    int next_user; /* those before it are known not to be touching */
    int obstacle;
    struct error *error;
};

static bool is_guarded(struct condition *condition)
{
    struct guarding *guarding = CONTAINER_OF(condition, struct guarding, condition);
    struct win *win = guarding->win;
    struct control *control = win->targets[guarding->rank].control;
    if (!guarding->is_taken && !guarding->error) {
        /* It is usually free, and a look first would fetch its line twice. */
        int holder = guarding->has_tried ? atomic_load(&control->guard) : 0;
        guarding->has_tried = true;
        guarding->is_taken =
            !holder && atomic_compare_exchange_strong(&control->guard, &holder, win->rank + 1);
        guarding->obstacle = holder - 1;
        guarding->error = guarding->is_taken ? NULL : waits_check_alive(win, holder - 1);
    }
    if (!guarding->is_taken)
        return guarding->error != NULL;
    for (int user; (user = control_next(win, control, ROLE_ATOMIC_USER, guarding->next_user)) >= 0;) {
        guarding->obstacle = user;
        if (atomic_load(&win->targets[user].control->touching) == guarding->rank + 1 &&
            !waits_is_dead(win, user))
            return false;
        guarding->next_user = user + 1;
    }
    guarding->next_user = win->size;
    return true;
}

static void describe(struct condition *condition, struct wait *wait)
{
    const struct guarding *guarding = CONTAINER_OF(condition, struct guarding, condition);
    waits_add_server(guarding->win, guarding->obstacle, wait);
}

struct error *atomics_take_guard(struct win *win, int rank)
{
    struct guarding guarding = {{.holds = is_guarded, .describe = describe}, .win = win, .rank = rank};
    if (!is_guarded(&guarding.condition))
        progress_wait(&guarding.condition);
    return guarding.error;
}

void atomics_release_guard(struct win *win, int rank)
{
    atomic_store_explicit(&win->targets[rank].control->guard, 0, memory_order_release);
}
