/* culprit.h - the process that failed first. Few lines tell both its rank and its node, so lines that
 * agree on a rank, a node or a process id are joined. */
#pragma once

#include "doctor/explain/verdict.h"

enum { CULPRIT_MOST_WITNESSES = 3 };

struct culprit {
    struct process process;
    const struct finding *witnesses[CULPRIT_MOST_WITNESSES]; /* the lines that added to it */
    int witness_count;
};

struct culprit culprit_find(const struct findings *findings, struct verdict verdict);

/* Whether the verdict's cause is certain, and can have been met on the culprit's node only. */
bool culprit_is_beyond_doubt(const struct culprit *culprit, const struct findings *findings,
                             struct verdict verdict);
