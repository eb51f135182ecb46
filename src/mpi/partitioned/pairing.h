/* pairing.h - how partitioned receives meet their senders, in the order in which both were made.
 *
 * Receives with one source and tag queue up, and one receive of the engine's listens for them all. One that
 * is freed while it waits is still owed a pairing, which must not go to the next. It leaves only a count.
 *
 * Owns: a queue lasts until nothing is owed to it, or its communicator is destroyed.
 */
#pragma once

#include "mpi/comm/comm.h"

/* What a sender says first. */
struct pairing {
    int64_t tag;
    int64_t bytes; /* of the whole message */
};

/* A receive's place in its queue. */
struct suitor {
    /* Called once for each pairing_await(), at a time when it may send and receive. Takes over the error. */
    void (*on_pairing)(struct suitor *suitor, struct pairing pairing, struct error *error);
    struct pairing_queue *queue; /* NULL unless it waits */
    struct list link;
    int64_t freed_ahead; /* between it and the suitor before it */
};

void pairing_await(struct suitor *suitor, struct comm *comm, int source, int tag);

/* These two do nothing unless the suitor waits. */
void pairing_give_up(struct suitor *suitor);
void pairing_describe(const struct suitor *suitor, struct wait *wait);
