/* sketch.h - drawing up what a rank posts about its wait (base/wait.h).
 *
 * A deadlock is proved from these, so a sketch must err on the side of life: whatever could end the wait, or
 * make this rank send, is awaited, heeded or a doubt.
 */
#pragma once

#include "msg/fate.h"
#include "msg/progress.h"

/* Fills in all but the kind and the time. `condition` is NULL for a program that polls. Most waits are over
 * within milliseconds, so only a thorough sketch has what takes a search, and only it can prove anything. */
void sketch_draw(struct wait *wait, struct condition *condition, bool is_thorough);

/* For a `describe` function: an unfinished send or receive. `process` may be MPI_ANY_SOURCE. */
void sketch_add_transfer(struct wait *wait, enum wait_subject subject, uint64_t context, int process,
                         int tag);

/* For a `describe` function of a wait without transfers: its communicator, by any of its contexts. */
void sketch_add_context(struct wait *wait, uint64_t context);

/* The whole `describe` function of a wait that only another job can end. */
void sketch_describe_other_job(struct condition *condition, struct wait *wait);

/* How many operations, such as nonblocking collectives, may send on their own when a message comes. */
extern int sketch_background_operations;

/* While it is parting, the rank sends nothing that the program's calls could wait for. */
void sketch_set_parting(bool is_parting);

/* What only the layer that owns communicators knows of one. */
struct sketch_traits {
    const char *name; /* or NULL */
    bool errors_are_fatal;
};

void sketch_setup(struct sketch_traits (*traits_of)(struct fate *fate));
