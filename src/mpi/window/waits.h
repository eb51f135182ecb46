/* waits.h - what the waits of a window have in common: describing them, and noticing deaths. */
#pragma once

#include "mpi/window/state.h"
#include "msg/progress.h"

/* For a `describe` function: the wait is on this window, and for this member. */
void waits_add_member(const struct win *win, int rank, struct wait *wait);

/* The same, for an answer that may in turn depend on any other member. */
void waits_add_server(const struct win *win, int rank, struct wait *wait);

bool waits_is_dead(const struct win *win, int rank);

/* A new MPIX_ERR_PROC_FAILED if the member is dead, otherwise NULL. */
struct error *waits_check_alive(const struct win *win, int rank);

/* As request_finish(), for a message of the window's own. */
struct error *waits_finish(const struct win *win, struct request *request);

/* A program may poll a window for ever, though nothing in a near one needs progress. Its messages still do,
 * and it may be using the core of the rank that it waits for. So calls that complete operations are counted.
 * While something moves, each makes progress. */
NOINLINE void waits_make_progress(struct win *win);

static inline void waits_count_call(struct win *win)
{
    if (unlikely(--win->calls_until_progress <= 0))
        waits_make_progress(win);
}

/* A request on the window, which the program may be given. `rank` is whom it waits for. */
struct transfer {
    struct request request;
    int rank;
    int unfinished; /* parts; it starts with one, which is the call that made it */
};

struct transfer *transfer_new(struct win *win, int rank);

/* Takes over `error`, which may be NULL. */
void transfer_finish_part(struct transfer *transfer, struct error *error);
