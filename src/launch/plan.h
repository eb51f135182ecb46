/* plan.h - everything an agent needs to run its share of a job. It reaches the agent as data. */
#pragma once

#include <event2/buffer.h>
#include <stdbool.h>

#include "base/join.h"
#include "launch/words.h"

/* Parts of a machine, from the smallest to the whole. */
enum level {
    LEVEL_UNSTATED,
    LEVEL_HWTHREAD,
    LEVEL_CORE,
    LEVEL_L2_CACHE,
    LEVEL_L3_CACHE,
    LEVEL_NUMA,
    LEVEL_PACKAGE,
    LEVEL_NODE, /* to bind to the node is not to bind */
};

struct placement_rules {
    enum level bind_to, map_by;
    int ranks_per_part; /* of the level `map_by`; with 0, ranks are dealt out in turn */
    bool hwthreads_are_cores;
    bool has_scheduler; /* the processors that we may use are ours alone */
    char cpu_list[256]; /* such as "0-3,8"; empty for all */
};

/* What one of the programs joined by ':' asks of the machine. */
struct demand {
    int rank_count;
    int threads;   /* of each rank; at least 1 */
    bool is_exact; /* a rank gets that many cores and no more */
};

struct program {
    struct demand demand;
    char *path, *directory; /* both absolute */
    struct words arguments, environment;
};

struct plan {
    int size;                   /* of the whole job */
    int first_rank, rank_count; /* this node's share */
    char host[256];
    char key[JOIN_KEY_DIGITS + 1];
    bool needs_pmi; /* without it, the ranks would not find each other */
    bool has_input; /* rank 0 reads the launcher's standard input */
    struct placement_rules rules;
    int program_count;
    struct program *programs; /* in the order of their ranks */
};

/* The position in `programs` of the one that a rank runs. */
int plan_appnum(const struct plan *plan, int rank);

void plan_encode(const struct plan *plan, struct evbuffer *bytes);

/* False if the bytes end too soon. */
bool plan_decode(struct evbuffer *bytes, struct plan *plan);

void plan_clear(struct plan *plan);
