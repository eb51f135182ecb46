/* outcome.h - what the launcher gathers for the report: the failure that came first, and where the ranks
 * stood at that time. */
#pragma once

#include "launch/failure.h"
#include "launch/launcher/standing.h"

struct outcome {
    bool has_failed;
    struct failure failure;   /* the first */
    int64_t failed_after;     /* nanoseconds from the start */
    int stopped_count;        /* ranks that were still running, and were ended because of it */
    struct standing standing; /* empty if it is not known */
};

/* Starts the job's clock. */
void outcome_open(void);

/* Keeps the failure if it is the first, began before the one that is kept, or is the cause of that echo.
 * Says whether it did. */
bool outcome_note(const struct failure *failure);

/* Finds out where the ranks stand, once in a job and within a second, and then calls back; at once if it is
 * known already. A later caller's `on_done` replaces an earlier one's. */
void outcome_survey(void (*on_done)(void));
bool outcome_is_surveying(void);

struct outcome *outcome_get(void);
