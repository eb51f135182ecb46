/* step.h - having srun or PALS start the relays, and collecting their announcements.
 *
 * Parents then call their children, rather than the reverse, since a login node often takes no calls.
 */
#pragma once

#include "base/error.h"
#include "launch/plan.h"

/* Calls back once: with NULL when every host's contact is in the plan. A step that the network has spoilt is
 * started a second time. */
void step_start(struct plan *plan, void (*on_outcome)(struct error *error));

/* Waits for the site's launcher to end, if there is one. It waits for ever for a relay that was never called
 * or whose host is dead, so unless the job `was_whole`, it is told to end. */
void step_finish(bool was_whole);
