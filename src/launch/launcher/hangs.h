/* hangs.h - what the launcher does about ranks that cannot go on.
 *
 * Where more budget for unexpected messages would help, it sends relief. Where a deadlock is proved, it ends
 * the job. Where one is only likely, it says so once.
 */
#pragma once

#include "launch/failure.h"
#include "launch/plan.h"

void hangs_open(const struct plan *plan, void (*on_deadlock)(struct failure failure));

/* For a FRAME_SURVEY_WANTED. */
void hangs_request_survey(void);

/* The job is ending for another reason, which explains any waits from now on. */
void hangs_close(void);
