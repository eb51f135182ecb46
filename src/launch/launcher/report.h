/* report.h - the one report of a job that failed. */
#pragma once

#include "launch/failure.h"
#include "launch/plan.h"

struct outcome {
    bool has_failed;
    struct failure failure; /* the first */
    int64_t failed_after;   /* nanoseconds from the start */
    int stopped_count;      /* ranks that were still running, and were ended because of it */
};

/* Prints on standard error. */
void report_print(const struct plan *plan, const struct outcome *outcome);
