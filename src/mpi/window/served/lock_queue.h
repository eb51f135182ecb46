/* lock_queue.h - the lock of a member whose window is served: who holds it, and who is next.
 *
 * Claims are granted in order, except that a reader that insists passes writers who cannot have it yet.
 */
#pragma once

#include "mpi/window/state.h"

struct lock_queue {
    struct list holders, waiters;
};

struct verdict {
    int rank, reply_tag;
    int outcome; /* LOCK_GRANTED, or the dead member that holds the lock */
};

void lock_queue_init(struct lock_queue *queue);
void lock_queue_destroy(struct lock_queue *queue);

void lock_queue_claim(struct lock_queue *queue, int rank, bool is_exclusive, int reply_tag);
void lock_queue_insist(struct lock_queue *queue, int rank);
void lock_queue_release(struct lock_queue *queue, int rank);

/* Settles one claim, if any can be. Call it until it returns false, after each change and each death. */
bool lock_queue_settle(struct lock_queue *queue, const struct win *win, struct verdict *verdict);
