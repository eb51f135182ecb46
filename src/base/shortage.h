/* shortage.h - the resources that the system may refuse, and what to tell the user of each. */
#pragma once

#include <stdbool.h>

struct shortage {
    const char *resource; /* completes "was refused ..." */
    const char *cause, *cure;
};

enum shortage_kind {
    SHORTAGE_OF_MEMORY,
    SHORTAGE_OF_OWN_FILES,
    SHORTAGE_OF_NODE_FILES,
    SHORTAGE_OF_TASKS,
    SHORTAGE_OF_DISK,
    SHORTAGE_KINDS,
};

extern const struct shortage shortages[SHORTAGE_KINDS];

/* What an errno value says has run out, or NULL. EAGAIN has other meanings, and is left to error_of_task().
 */
const struct shortage *shortage_of(int number);

/* For a caller that takes a failure to read `what` for its absence, and would so get a wrong answer. */
void shortage_is_fatal(int number, const char *what);
