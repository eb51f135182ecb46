/* verdict.h - the failures that only the launcher can see, since they concern the job as a whole. */
#pragma once

#include <stdint.h>

#include "launch/failure.h"
#include "launch/protocol.h"

/* Notes how a rank took part. True if the job's ranks can now never all meet. */
bool verdict_on_conduct(struct first_rank first, struct failure *failure);

/* For a spawned job that is told to end. */
struct failure verdict_on_family(void);

struct failure verdict_on_timeout(int64_t nanoseconds);
struct failure verdict_on_signal(int signal);

/* For a rank that caught the launcher's signal and gave up. It is not to blame, but its status stands. */
struct failure verdict_on_answer(int signal, const struct failure *answer);

/* `reason` is the errno value of a write to standard output or standard error. */
struct failure verdict_on_lost_output(int reason);
