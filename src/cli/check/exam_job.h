/* exam_job.h - one job of examiners. The launcher runs in a child process, whose output is read here. */
#pragma once

#include "doctor/check/exam.h"
#include "launch/plan.h"

struct job_end {
    bool has_stalled; /* it was ended from here, because no examiner got any further */
    char cause[32];   /* these three are from the launcher's report, if the job failed by itself */
    char node[256];
    char summary[400];
};

/* `plan` has one rank on each host, and `exams` a zeroed entry for each. */
struct job_end exam_job_run(struct plan *plan, struct exam exams[]);
