/* roll_call.h - finding out which hosts can be reached, and what their quick checks find, without a job.
 *
 * Each host runs one short command, started in the way that its relay would be. A host that fails holds up no
 * other. Nothing reads standard input, and nothing stays on a host.
 *
 * Needs:   the settings to be loaded.
 * Threads: it runs an event loop of its own, so call it before launcher_run(). It may be called again.
 * Death:   ssh and srun end with the caller.
 */
#pragma once

#include <stdint.h>

#include "base/error.h"
#include "launch/muster/answer.h"
#include "launch/plan.h"

struct attendance {
    int node;              /* of the plan; the caller sets it, and zeroes the rest */
    struct error *absence; /* why it did not answer, as in `ssh said "..."`; or NULL. The caller frees it */
    bool has_answered;
    bool is_down; /* it is silent or has no route; a host that refuses may just be set up otherwise */
    struct answer answer;
};

/* Of the plan, only the hosts and the way to start on them are used. Once some host has answered, the rest
 * are given up after KEEL_SILENCE_SECONDS with no answer. All are given up at `deadline`, a time of
 * clock_now(), unless that is 0. */
void roll_call(const struct plan *plan, struct attendance *hosts, int count, int64_t deadline);
