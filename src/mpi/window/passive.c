/* passive.c - epochs in which the target takes no part: locks and flushes. */
#include <stdatomic.h>

#include "mpi/window/epoch.h"
#include "mpi/window/near/lock.h"
#include "mpi/window/served/origin.h"
#include "mpi/window/served/parcels.h"
#include "mpi/window/window.h"

static struct error *acquire(struct win *win, int rank, bool is_exclusive)
{
    struct target *target = &win->targets[rank];
    target->grant = GRANT_PENDING;
    struct error *error =
        win->is_near ? near_lock(win, rank, is_exclusive) : served_lock(win, rank, is_exclusive);
    if (error)
        target->grant = GRANT_NONE;
    else
        target->grant = is_exclusive ? GRANT_EXCLUSIVE : GRANT_SHARED;
    return error;
}

/* In a served window, parcels_flush() has yet to complete this. */
static void release(struct win *win, int rank)
{
    struct target *target = &win->targets[rank];
    if (target->grant >= GRANT_SHARED && win->is_near)
        near_unlock(win, rank, target->grant == GRANT_EXCLUSIVE);
    else if (target->grant >= GRANT_SHARED)
        served_unlock(win, rank);
    target->grant = GRANT_NONE;
}

/* A dead member among several is reported only if an operation on it has failed. */
static NOINLINE struct error *settle(struct win *win, int rank, enum completion completion)
{
    struct error *error = parcels_flush(win, rank, completion);
    return error || rank == ALL_TARGETS ? error : waits_check_alive(win, rank);
}

static struct error *complete(struct win *win, int rank, enum completion completion)
{
    if (completion == COMPLETE_AT_TARGET)
        atomic_thread_fence(memory_order_seq_cst);
    else
        atomic_thread_fence(memory_order_acquire); /* a get is over before any later access begins */
    waits_count_call(win);
    if (likely(!(win->parcel_count | win->error_count | fate_is_clouded)))
        return NULL;
    return settle(win, rank, completion);
}

static void forget_lock(struct win *win)
{
    if (--win->lock_count == 0)
        epoch_enter(win, EPOCH_NONE, false);
}

struct error *window_lock(int type, int rank, int assertions, struct win *win)
{
    if (rank == MPI_PROC_NULL)
        return NULL;
    struct error *error = win->epoch == EPOCH_LOCKS ? NULL : epoch_check_none(win);
    if (!error && win->targets[rank].grant != GRANT_NONE)
        error = error_new(MPI_ERR_RMA_SYNC, "this process has locked rank %d already", rank);
    if (error || (error = waits_check_alive(win, rank)))
        return error;
    epoch_enter(win, EPOCH_LOCKS, false);
    win->lock_count++;
    if (assertions & MPI_MODE_NOCHECK)
        win->targets[rank].grant = GRANT_UNCHECKED;
    else if ((error = acquire(win, rank, type == MPI_LOCK_EXCLUSIVE)))
        forget_lock(win);
    return error;
}

struct error *window_unlock(int rank, struct win *win)
{
    if (rank == MPI_PROC_NULL)
        return NULL;
    if (win->epoch != EPOCH_LOCKS)
        return epoch_error(win, "an MPI_Win_lock before it");
    if (win->targets[rank].grant < GRANT_UNCHECKED)
        return error_new(MPI_ERR_RMA_SYNC, "this process has not locked rank %d", rank);
    atomic_thread_fence(memory_order_release);
    release(win, rank);
    struct error *error = complete(win, rank, COMPLETE_AT_TARGET);
    forget_lock(win);
    return error;
}

/* In a served window, asking every member would take time and connections that most programs never need. So
 * a lock is taken on first access, except for those that the program's own loads and stores rely on. */
struct error *window_lock_all(int assertions, struct win *win)
{
    struct error *error = epoch_check_none(win);
    if (error)
        return error;
    bool is_checked = !(assertions & MPI_MODE_NOCHECK);
    epoch_enter(win, EPOCH_LOCK_ALL, !is_checked || win->is_near);
    for (int rank = 0; is_checked && rank < win->size && !error; rank++) {
        bool is_needed_now = win->is_near || rank == win->rank || win->targets[rank].is_shown;
        if (is_needed_now && !waits_is_dead(win, rank))
            error = acquire(win, rank, false);
    }
    return error ? error_first(error, window_unlock_all(win)) : NULL;
}

struct error *window_unlock_all(struct win *win)
{
    if (win->epoch != EPOCH_LOCK_ALL)
        return epoch_error(win, "an MPI_Win_lock_all before it");
    atomic_thread_fence(memory_order_release);
    for (int rank = 0; rank < win->size; rank++)
        release(win, rank);
    struct error *error = complete(win, ALL_TARGETS, COMPLETE_AT_TARGET);
    epoch_enter(win, EPOCH_NONE, false);
    return error;
}

struct admission {
    struct condition condition;
    const struct win *win;
    int rank;
};

static bool is_not_pending(struct condition *condition)
{
    const struct admission *admission = CONTAINER_OF(condition, struct admission, condition);
    return admission->win->targets[admission->rank].grant != GRANT_PENDING;
}

static void describe(struct condition *condition, struct wait *wait)
{
    const struct admission *admission = CONTAINER_OF(condition, struct admission, condition);
    waits_add_server(admission->win, admission->rank, wait);
}

struct error *passive_admit(struct win *win, int rank)
{
    if (win->epoch == EPOCH_START)
        return error_new(MPI_ERR_RMA_SYNC, "rank %d is not in the group of MPI_Win_start", rank);
    if (win->epoch == EPOCH_LOCKS)
        return error_new(MPI_ERR_RMA_SYNC, "this process has not locked rank %d", rank);
    if (win->epoch != EPOCH_LOCK_ALL)
        return epoch_error(win, "a fence, an MPI_Win_start or a lock before it");
    /* Another thread may be asking already. */
    struct admission admission = {{.holds = is_not_pending, .describe = describe}, win, rank};
    progress_wait(&admission.condition);
    return win->targets[rank].grant == GRANT_NONE ? acquire(win, rank, false) : NULL;
}

FLATTEN struct error *window_flush_all(struct win *win, enum completion completion)
{
    return likely(window_is_passive(win)) ? complete(win, ALL_TARGETS, completion)
                                          : epoch_error(win, "a lock");
}

FLATTEN struct error *window_flush(int rank, struct win *win, enum completion completion)
{
    if (unlikely(rank == MPI_PROC_NULL))
        return NULL;
    return likely(window_is_passive(win)) ? complete(win, rank, completion) : epoch_error(win, "a lock");
}

/* A program that polls its own memory calls this, perhaps for an answer to what it has not flushed. */
void window_sync(struct win *win)
{
    parcels_dispatch(win, ALL_TARGETS);
    if (win->is_near)
        waits_count_call(win);
    else
        waits_make_progress(win);
    atomic_thread_fence(memory_order_seq_cst);
}
