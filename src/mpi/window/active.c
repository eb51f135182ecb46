/* active.c - epochs in which the target takes part: fences, and post, start, complete and wait.
 *
 * An origin completes its operations before it tells the target, so a target never counts them. The notices
 * are empty messages. They are sent even under MPI_MODE_NOCHECK, which can thus do no harm if only one side
 * asserts it.
 */
#include <stdatomic.h>

#include "base/memory.h"
#include "coll/coll.h"
#include "mpi/window/epoch.h"
#include "mpi/window/served/parcels.h"
#include "mpi/window/window.h"
#include "msg/msg.h"

static struct error *complete_operations(struct win *win)
{
    struct error *error = parcels_flush(win, ALL_TARGETS, COMPLETE_AT_TARGET);
    atomic_thread_fence(memory_order_seq_cst);
    return error;
}

struct error *window_fence(int assertions, struct win *win)
{
    struct error *error = epoch_check_none(win);
    if (error)
        return error;
    error = complete_operations(win);
    error = error_first(error, coll_barrier(win->comm->coll));
    bool goes_on = !(assertions & MPI_MODE_NOSUCCEED);
    epoch_enter(win, goes_on ? EPOCH_FENCE : EPOCH_NONE, goes_on);
    return error;
}

/* The window's rank of a member of the group, or -1. */
static int rank_of(struct win *win, const struct group *group, int position)
{
    return ranks_find(win->team.targets, ranks_at(&group->ranks, position));
}

static struct error *check_group(struct win *win, const struct group *group)
{
    for (int i = 0; i < group->ranks.size; i++)
        if (rank_of(win, group, i) < 0)
            return error_new(MPI_ERR_GROUP, "rank %d of the group is no member of the window", i);
    return NULL;
}

static struct request *send_notice(struct win *win, int rank, int tag)
{
    struct buffer nothing = buffer_of_bytes(NULL, 0);
    return msg_isend(&win->team, rank, tag, &nothing, SEND_STANDARD);
}

static struct request *expect_notice(struct win *win, int rank, int tag)
{
    struct buffer nothing = buffer_of_bytes(NULL, 0);
    return msg_irecv(&win->team, rank, tag, &nothing);
}

struct error *window_post(struct group *origins, struct win *win)
{
    struct exposure *exposure = &win->exposure;
    if (exposure->notices)
        return error_new(MPI_ERR_RMA_SYNC, "the last MPI_Win_post has not been ended by MPI_Win_wait");
    struct error *error = check_group(win, origins);
    if (error)
        return error;
    *exposure =
        (struct exposure){.notices = memory_zeroed(2L * origins->ranks.size + 1, sizeof(struct request *))};
    for (int i = 0; i < origins->ranks.size; i++) {
        exposure->notices[exposure->count++] = expect_notice(win, rank_of(win, origins, i), TAG_COMPLETED);
        exposure->notices[exposure->count++] = send_notice(win, rank_of(win, origins, i), TAG_POSTED);
    }
    return NULL;
}

/* After an error the epoch is open all the same, so that live targets get their notice. */
struct error *window_start(struct group *targets, struct win *win)
{
    struct error *error = epoch_check_none(win) ?: check_group(win, targets);
    if (error)
        return error;
    epoch_enter(win, EPOCH_START, false);
    win->started = group_share(targets);
    for (int i = 0; i < targets->ranks.size; i++) {
        int rank = rank_of(win, targets, i);
        error = error_first(error, waits_finish(win, expect_notice(win, rank, TAG_POSTED)));
        win->targets[rank].grant = GRANT_STARTED;
    }
    return error;
}

struct error *window_complete(struct win *win)
{
    if (win->epoch != EPOCH_START)
        return epoch_error(win, "an MPI_Win_start before it");
    struct error *error = complete_operations(win);
    for (int i = 0; i < win->started->ranks.size; i++) {
        int rank = rank_of(win, win->started, i);
        win->targets[rank].grant = GRANT_NONE;
        error = error_first(error, waits_finish(win, send_notice(win, rank, TAG_COMPLETED)));
    }
    object_release(&win->started->object);
    epoch_enter(win, EPOCH_NONE, false);
    return error;
}

static struct error *end_exposure(struct win *win, bool may_wait, bool *is_over)
{
    struct exposure *exposure = &win->exposure;
    if (!exposure->notices)
        return error_new(MPI_ERR_RMA_SYNC, "this call needs an MPI_Win_post before it");
    for (; exposure->finished < exposure->count; exposure->finished++) {
        struct request *notice = exposure->notices[exposure->finished];
        if (!may_wait && !request_test(notice))
            return NULL;
        exposure->error = error_first(exposure->error, waits_finish(win, notice));
    }
    free(exposure->notices);
    exposure->notices = NULL;
    *is_over = true;
    return exposure->error;
}

struct error *window_wait(struct win *win)
{
    return end_exposure(win, true, &(bool){false});
}

struct error *window_test(struct win *win, bool *is_over)
{
    return end_exposure(win, false, is_over);
}
