/* waitgraph.h - which ranks can still go on, given what each waits for. It reads nothing but its arguments.
 */
#pragma once

#include <stdbool.h>

#include "base/board.h"

/* A wait that has not changed for so long is worth a survey. */
enum { LONG_WAIT_MILLISECONDS = 1000 };

/* One rank at one moment. An array of them is a snapshot of the job, by world rank. A zeroed one stands for a
 * rank whose node has not answered. */
struct waiter {
    struct wait wait;
    uint32_t serial;    /* equal numbers mean the same wait */
    uint32_t answered;  /* the last inquiry that it has answered */
    uint32_t unsettled; /* that answer */
    int64_t age;        /* of the wait, in nanoseconds */
    int64_t quiet_for;  /* since anything moved */
    bool is_known;
    bool has_backlog; /* when it answered */
    bool is_starting; /* it has not called MPI_Init */
    bool is_gone;     /* finalised, or dead and known to be */
    bool has_exited;
    bool is_dead; /* in a job that survives it */
    bool is_failing;
    bool was_terminated; /* by a signal: `wait` is where that found it */
    bool is_awake;       /* woken, and perhaps yet to get a processor */
    bool is_absent;      /* it has not looked at its wait for some seconds: it is stopped, or polls no more */
    bool is_stopped;     /* known only in a survey of places */
    bool is_live;        /* the result of waitgraph_mark_live() */
};

struct criterion {
    enum {
        CRITERION_RELIEF,    /* who might need more budget? What is stalled counts as stuck */
        CRITERION_PROOF,     /* who can never go on? Any doubt counts as live */
        CRITERION_SUSPICION, /* the same, with doubts set aside */
    } kind;
    int64_t quiet_for; /* for the last two: a younger wait counts as live */
};

/* A running rank is live, and so is a blocked rank that awaits a live one. Takes O(count log count). */
void waitgraph_mark_live(struct waiter *snapshot, int count, struct criterion criterion);

static inline bool waitgraph_is_stuck(const struct waiter *waiter)
{
    return !waiter->is_live && !waiter->is_gone && !waiter->has_exited;
}

/* Ranks in the last barrier are stuck only if another is. */
static inline bool waitgraph_is_deadlocked(const struct waiter *waiter)
{
    return waitgraph_is_stuck(waiter) && waiter->wait.subject != SUBJECT_PARTING;
}

/* Whether, if nothing is in flight, only a larger budget at this rank can help. */
bool waitgraph_needs_relief(const struct waiter *waiter);
