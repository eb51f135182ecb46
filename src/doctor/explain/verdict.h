/* verdict.h - chooses, among all that a log shows, the failure that the others follow from. */
#pragma once

#include "doctor/explain/findings.h"

struct verdict {
    bool has_failed;
    enum certainty certainty;
    const struct finding *cause;  /* NULL if the job did not fail, or the log does not tell why */
    const struct finding *report; /* the verdict that the log itself holds, or NULL; it may be `cause` */
};

struct verdict verdict_reach(const struct findings *findings);
