/* scheduler.h - finding out whether it was Slurm or PBS that ended the job.
 *
 * A scheduler signals ranks, agents and launcher in any order, so the first thing that the launcher hears may
 * be a dead rank or a lost host. The question is therefore put once, when the job is over.
 */
#pragma once

#include "launch/failure.h"

/* If the failure may be the scheduler's doing, asks it, for two seconds at most, and rewrites the failure if
 * so. `launcher_signal` is the ending signal that the launcher was sent, or 0. */
void scheduler_review(struct failure *failure, int launcher_signal);

/* Whether a scheduler answers a question about this job. It can take two seconds. */
bool scheduler_is_in_reach(void);
