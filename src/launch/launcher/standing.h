/* standing.h - where a job's ranks stand: in groups, by what they wait for and at which line. */
#pragma once

#include <jansson.h>
#include <stdio.h>

#include "base/ranks.h"
#include "base/wait.h"
#include "launch/trace/trace.h"

enum activity {
    ACTIVITY_RUNNING, /* outside MPI, or busy inside */
    ACTIVITY_STOPPED, /* by a signal or a debugger */
    ACTIVITY_POLLING,
    ACTIVITY_WAITING,
    ACTIVITY_STARTING, /* it has not called MPI_Init */
    ACTIVITY_FAILING,  /* it has crashed or given up, and the job is ending */
    ACTIVITY_DEAD,     /* in a job that survives it */
    ACTIVITY_ENDED,    /* finalised or exited */
    ACTIVITY_UNKNOWN,  /* its node has not answered */
};

static inline bool standing_is_in_call(enum activity activity)
{
    return activity == ACTIVITY_WAITING || activity == ACTIVITY_POLLING;
}

struct stand {
    struct ranks ranks; /* ascending */
    enum activity activity;
    bool holds_others_up;      /* they wait for nobody, and others wait for them */
    struct source_place place; /* zeroes if unknown */

    /* Of ranks that wait or poll. */
    struct wait wait;          /* the first one's */
    bool is_uniform;           /* they all have its communicator, and its peer and tag or collective */
    struct ranks awaited;      /* by any of them; ascending */
    int64_t shortest, longest; /* of their waits so far, in nanoseconds */
};

/* Those that hold others up come first, then the larger groups. A zeroed one is empty. */
struct standing {
    int count;
    struct stand *stands;
};

/* Surveys the job, and calls `on_done` once, from the loop, within `nanoseconds`. It owns the standing, which
 * is empty if no answer came. `left_out` is a rank, or negative. Several calls may be under way. */
void standing_take(int left_out, int64_t nanoseconds,
                   void (*on_done)(struct standing standing, void *context), void *context);
void standing_free(struct standing *standing);

enum tense { TENSE_PRESENT, TENSE_PAST };

/* One printable line of bounded length, which the caller frees:
 * "ranks 0-36,38-5119 were waiting in MPI_Allreduce at solver.c:88, for 12 s". */
char *standing_describe(const struct stand *stand, enum tense tense);

/* A new array with an object for each group, as docs/hangs.md describes it. */
json_t *standing_to_json(const struct standing *standing);
