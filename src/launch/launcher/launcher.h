/* launcher.h - the process that the user started: it owns the terminal, hands each frame from below to its
 * module, and prints the report. */
#pragma once

#include <stdint.h>

#include "launch/family/family.h"
#include "launch/launcher/merge.h"
#include "launch/plan.h"

enum { KILL_AFTER_SECONDS = 5 };

struct launch_options {
    enum label_style label_style;
    int64_t timeout;               /* in nanoseconds; 0 for none */
    int64_t spent;                 /* of that time, before launcher_run() */
    int64_t kill_after;            /* how long ranks may take to act on a signal that should end them */
    const char *report_path;       /* for JSON; or NULL */
    const struct kinship *kinship; /* NULL unless the job was spawned */
    struct commission legacy;      /* for the jobs that it spawns */
};

/* Runs the job to its end, reports its failure if any, and returns its exit status. */
int launcher_run(struct plan *plan, const struct launch_options *options);
