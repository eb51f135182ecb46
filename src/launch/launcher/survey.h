/* survey.h - snapshots of what every rank waits for: taking them, one at a time.
 *
 * They are taken only when somebody asks, so a job that runs, or one that stays as it is, causes no traffic.
 */
#pragma once

#include "launch/launcher/inquiry.h"
#include "launch/plan.h"
#include "launch/trace/trace.h"

struct snapshot {
    int size;
    struct waiter *waiters;
    struct source_place *places; /* NULL unless they were asked for; zeroes where unknown */
};

/* The snapshot lasts until the call returns. It is NULL if the time ran out. */
typedef void survey_handler(struct snapshot *snapshot, void *context);

/* `on_snapshot` sees every snapshot, whoever asked for it. Each survey puts the inquiry's latest question. */
void survey_open(const struct plan *plan, const struct inquiry *inquiry, survey_handler *on_snapshot);

/* Has one taken within that time from the end of the last. */
void survey_schedule(int64_t nanoseconds);

/* Has one with places taken now, and calls `on_done` once, from the loop, within `nanoseconds`. */
void survey_with_places(int64_t nanoseconds, survey_handler *on_done, void *context);

/* Takes the body of the FRAME_WAITS that answers a survey. */
void survey_evaluate(struct evbuffer *waits);
