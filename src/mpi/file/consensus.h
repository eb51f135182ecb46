/* consensus.h - what the members of a file tell each other in a collective call, and how they all fail when
 * one does.
 *
 * Members sum up a summary each, which names the lowest rank that has failed. That one then tells the others
 * its error, so each can report the cause.
 */
#pragma once

#include "mpi/comm/comm.h"
#include "msg/request.h"

struct summary {
    int64_t first, end;  /* summed up to the least and to the greatest */
    int64_t failed_rank; /* to the least */
    int64_t spans;       /* this and the rest are added up, as far as INT64_MAX */
    int64_t bytes, runs;
    int64_t members;
    int64_t disorderly_members;
};

/* It changes no sum. */
static const struct summary SUMMARY_EMPTY = {.first = INT64_MAX, .end = INT64_MIN, .failed_rank = INT64_MAX};

static inline bool summary_has_failure(const struct summary *summary)
{
    return summary->failed_rank != SUMMARY_EMPTY.failed_rank;
}

/* The blocking calls take over this member's outcome, and return that of all. */

struct error *consensus_reach(struct comm *comm, struct error *error);

/* Also sums up the summary. */
struct error *consensus_sum(struct comm *comm, struct error *error, struct summary *summary);

/* Also fails if the members' values differ. `what` completes "the ranks differ in ...". */
struct error *consensus_on_value(struct comm *comm, struct error *error, int64_t value, const char *what);

/* Their parts, which block only if `request` is NULL. */

/* `own` is this member's outcome so far, and is noted in the first summary. */
struct error *consensus_start_sum(struct comm *comm, const struct error *own, struct summary *summaries,
                                  int count, struct request **request);

/* After a sum with a failure: copies the failed rank's error to `told`. */
struct error *consensus_start_telling(struct comm *comm, const struct error *own, const struct summary *sum,
                                      struct error *told, struct request **request);

/* The error for a member that had none of its own. */
struct error *consensus_adopt(const struct summary *sum, const struct error *told);
