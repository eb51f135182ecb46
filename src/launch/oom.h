/* oom.h - what the kernel tells of its out-of-memory killer, and what follows for a rank that got SIGKILL. */
#pragma once

#include <stdint.h>

#include "launch/failure.h"

enum { OOM_UNCOUNTED = -1 };

/* How many processes have been killed so far, or OOM_UNCOUNTED. */
struct oom_kills {
    int64_t in_group; /* the caller's control group */
    int64_t on_node;
};

/* The first two are as in base/cgroup.h; `vmstat` is /proc/vmstat, outside tests. */
struct oom_kills oom_count_kills(const char *membership, const char *mount, const char *vmstat);

struct oom_facts {
    struct oom_kills before, after; /* the rank's death */
    int64_t group_limit;            /* in bytes; INT64_MAX without one */
    int64_t node_bytes;
    int rank_count;
    int64_t held, most_held; /* by all ranks and by `largest_rank`, when last sampled; 0 if never */
    int largest_rank;
};

/* Makes the failure `oom-killed`, certain or probable, unless the facts speak against that. */
void oom_explain(const struct oom_facts *facts, struct failure *failure);
