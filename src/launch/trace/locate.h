/* locate.h - where in their source a node's processes are. For the agent's event loop.
 *
 * Each call is one errand, in which an object is read once, and ranks that stand at the same line cost one
 * search. No call here waits.
 */
#pragma once

#include <sys/types.h>

#include "launch/trace/trace.h"

struct whereabouts {
    pid_t pid;
    /* A return address in that process. With 0, its main thread is sampled, if that cannot disturb it. */
    uint64_t return_address;
    bool is_known;             /* the answer: false if nothing could be learned in time */
    struct source_place place; /* the innermost that is outside Keel and the language's runtime */
};

/* Fills in the answers, and calls `on_done` once, from the loop, after `nanoseconds` at the latest.
 * `questions` must last until then. Several calls may be under way. */
void locate_all(struct whereabouts *questions, int count, int64_t nanoseconds, void (*on_done)(void *context),
                void *context);
