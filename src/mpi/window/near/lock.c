#include "mpi/window/near/lock.h"

#include "base/clock.h"
#include "boot/boot.h"
#include "mpi/window/control.h"
#include "mpi/window/waits.h"

struct claim {
    struct condition condition;
    struct win *win;
    int rank;
    struct control *control;
    bool is_exclusive;
    int64_t since;
    bool is_granted;
    struct error *error;
};

static void wake_waiters(const struct win *win, struct control *control)
{
    for (int rank = -1; (rank = control_next(win, control, ROLE_WAITER, rank + 1)) >= 0;)
        board_wake(&job.board->slots[ranks_find(&job.neighbours, window_process(win, rank))]);
}

static void release(struct win *win, struct control *control, bool is_exclusive)
{
    if (is_exclusive)
        atomic_store(&control->writer, 0);
    else
        control_leave(control, ROLE_READER, win->rank);
    wake_waiters(win, control);
}

static bool has_rival(const struct win *win, struct control *control, bool is_exclusive)
{
    return is_exclusive ? control_next(win, control, ROLE_READER, 0) >= 0
                        : atomic_load(&control->writer) != 0;
}

static bool try_lock(struct win *win, struct control *control, bool is_exclusive)
{
    int vacant = 0;
    if (atomic_load(&control->writer) != 0 || has_rival(win, control, is_exclusive))
        return false;
    if (!is_exclusive)
        control_join(control, ROLE_READER, win->rank);
    else if (!atomic_compare_exchange_strong(&control->writer, &vacant, win->rank + 1))
        return false;
    if (!has_rival(win, control, is_exclusive))
        return true;
    release(win, control, is_exclusive);
    return false;
}

static bool is_writer_waiting(const struct win *win, struct control *control)
{
    for (int rank = -1; (rank = control_next(win, control, ROLE_NEXT_WRITER, rank + 1)) >= 0;)
        if (!waits_is_dead(win, rank))
            return true;
    return false;
}

/* The first member from `rank` on that holds the lock against the claim, or -1. */
static int next_holder(const struct claim *claim, int rank)
{
    int writer = atomic_load(&claim->control->writer) - 1;
    if (writer >= 0)
        return writer >= rank ? writer : -1;
    return claim->is_exclusive ? control_next(claim->win, claim->control, ROLE_READER, rank) : -1;
}

static COLD struct error *find_death(const struct claim *claim)
{
    struct error *error = waits_check_alive(claim->win, claim->rank);
    for (int rank = -1; !error && (rank = next_holder(claim, rank + 1)) >= 0;)
        error = waits_check_alive(claim->win, rank);
    return error;
}

static bool is_settled(struct condition *condition)
{
    struct claim *claim = CONTAINER_OF(condition, struct claim, condition);
    if (claim->is_granted || claim->error)
        return true;
    bool gives_way = !claim->is_exclusive && is_writer_waiting(claim->win, claim->control) &&
                     clock_now() - claim->since < READER_PATIENCE_MILLISECONDS * MILLISECOND;
    claim->is_granted = !gives_way && try_lock(claim->win, claim->control, claim->is_exclusive);
    if (!claim->is_granted && fate_is_clouded)
        claim->error = find_death(claim);
    return claim->is_granted || claim->error;
}

static void describe(struct condition *condition, struct wait *wait)
{
    const struct claim *claim = CONTAINER_OF(condition, struct claim, condition);
    int holder = next_holder(claim, 0);
    if (holder < 0)
        waits_add_server(claim->win, claim->rank, wait);
    for (; holder >= 0; holder = next_holder(claim, holder + 1))
        waits_add_member(claim->win, holder, wait);
}

static NOINLINE struct error *await_lock(struct win *win, int rank, bool is_exclusive)
{
    struct control *control = win->targets[rank].control;
    struct claim claim = {{.holds = is_settled, .describe = describe},
                          .win = win,
                          .rank = rank,
                          .control = control,
                          .is_exclusive = is_exclusive,
                          .since = clock_now()};
    control_join(control, ROLE_WAITER, win->rank);
    if (is_exclusive)
        control_join(control, ROLE_NEXT_WRITER, win->rank);
    progress_wait(&claim.condition);
    if (is_exclusive)
        control_leave(control, ROLE_NEXT_WRITER, win->rank);
    control_leave(control, ROLE_WAITER, win->rank);
    return claim.error;
}

struct error *near_lock(struct win *win, int rank, bool is_exclusive)
{
    struct control *control = win->targets[rank].control;
    if (likely(!is_writer_waiting(win, control) && try_lock(win, control, is_exclusive)))
        return NULL;
    return await_lock(win, rank, is_exclusive);
}

void near_unlock(struct win *win, int rank, bool is_exclusive)
{
    release(win, win->targets[rank].control, is_exclusive);
}
