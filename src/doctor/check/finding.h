/* finding.h - one thing that is wrong with a node. Plain data, so that it can travel as it is. */
#pragma once

#include "base/compiler.h"

enum severity {
    SEVERITY_WARNING, /* worth knowing, and no reason to avoid the node */
    SEVERITY_BAD,     /* a fault of this node: keep jobs off it */
};

/* The texts are in lower case, with no full stop and no control characters, and do not name the node. */
struct finding {
    enum severity severity;
    char cause[32];     /* a stable id, such as "bad-node-timer" */
    char measured[256]; /* "the monotonic clock advances in steps of 10 us" */
    char normal[64];    /* "under 2 us" */
    char cure[128];
};

enum { MOST_FINDINGS = 16 };

struct findings {
    int count;
    struct finding list[MOST_FINDINGS];
};

struct fault {
    enum severity severity;
    const char *cause;
    const char *cure;
};

/* `format` gives what was measured. Bad findings come first, and a full list loses its last warning. */
PRINTF_LIKE(4)
void findings_add(struct findings *findings, const struct fault *fault, const char *normal,
                  const char *format, ...);

/* The first finding that makes the node bad, or NULL. */
const struct finding *findings_fault(const struct findings *findings);
