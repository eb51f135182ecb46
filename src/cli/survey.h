/* survey.h - this node's networks, as the helper lib/keel/survey finds them. */
#pragma once

#include <stdbool.h>

enum { MOST_PROSPECTS = 16 };

struct prospect {
    char network[16];
    bool is_usable;
    char detail[768]; /* what would be used, or why nothing can */
};

struct survey {
    int count;
    struct prospect findings[MOST_PROSPECTS]; /* fastest first */
    const struct prospect *chosen;            /* or NULL */
    char reason[512];
};

void survey_run(struct survey *survey);
