/* survey.h - this node's networks, as the helper lib/keel/survey finds them. */
#pragma once

#include <stdbool.h>

enum { MOST_FINDINGS = 16 };

struct finding {
    char network[16];
    bool is_usable;
    char detail[768]; /* what would be used, or why nothing can */
};

struct survey {
    int count;
    struct finding findings[MOST_FINDINGS]; /* fastest first */
    const struct finding *chosen;           /* or NULL */
    char reason[512];
};

void survey_run(struct survey *survey);
