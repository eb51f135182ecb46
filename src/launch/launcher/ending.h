/* ending.h - when the launcher stops the ranks, and when it leaves its loop.
 *
 * A failure, a signal or the time limit ends a job. The ranks are first asked where they stand, and then
 * stopped. The loop ends once every agent and member is done and the output is written, or when a job that
 * was told to end has waited long enough for those.
 */
#pragma once

#include <signal.h>

#include "launch/launcher/launcher.h"

/* Starts the job's time limit, and watches the signals, which the caller has blocked. */
void ending_open(const struct plan *plan, const struct launch_options *options, const sigset_t *signals);

extern const struct family_events ending_family_events;

/* Every host is ready for its ranks. */
void ending_note_start(void);

/* The agents have said their last. */
void ending_note_done(void);

/* The callback of writer.h. */
void ending_note_written(int64_t cost, int reason);

/* After a signal to the launcher, the failure may be put down to that. */
void ending_take_failure(struct failure failure);

/* For a failure that no signal can explain. */
void ending_take_verdict(const struct failure *failure);

/* How far the job has come. */
struct course {
    bool has_started, is_done;
    int signal; /* the first that was to end it; or 0 */
};

struct course ending_course(void);
