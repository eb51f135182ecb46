/* waitgraph.h - which ranks can still go on, given what each waits for. It reads nothing but its arguments.
 */
#pragma once

#include <stdbool.h>

#include "base/board.h"

/* One rank at one moment. An array of them is a snapshot of the job, by world rank. */
struct waiter {
    struct wait wait;
    uint32_t serial; /* equal numbers mean the same wait */
    bool is_gone;    /* finalised or exited */
    bool is_live;    /* the result of waitgraph_mark_live() */
};

/* A running rank is live, and so is a blocked rank that awaits a live one. Takes O(count log count). */
void waitgraph_mark_live(struct waiter *snapshot, int count);

/* Whether every rank that is not live now was not live before either, and in the same wait. A snapshot is not
 * taken in an instant, so one alone can show a cycle that never was. */
bool waitgraph_is_steady(const struct waiter *before, const struct waiter *now, int count);

/* Whether, in a steady snapshot, only a larger budget at this rank can help. */
bool waitgraph_needs_relief(const struct waiter *waiter);
