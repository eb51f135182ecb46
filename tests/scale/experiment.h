/* experiment.h - one collective on a made-up machine: what its real schedules take, and the least that any
 * algorithm could. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "coll/call.h"

/* The ranks fill one node after another, and the root is rank 0. */
struct experiment {
    enum call_kind kind;
    int64_t bytes; /* whole words: of one block, if the call has blocks. Irregular ones are all alike */
    int ranks, ranks_per_node;
};

struct figures {
    int64_t rounds;      /* on the critical path, if a rank sends one message and receives one in a round */
    int64_t total_bytes; /* of all messages */
    int64_t rank_bytes;  /* the most that a rank sends or receives */
    int64_t node_bytes;  /* the same for a node, over the network */
};

struct outcome {
    struct figures figures;
    int64_t picoseconds; /* the critical path, or the time of the busiest node's link if that is longer */
    bool is_sampled;     /* then the rounds are one rank's own, and there is no total and no time */
    bool is_sound;       /* every schedule could be built and, unless sampled, they fit together */
};

/* Replays every rank's schedule if they have about `step_limit` steps at most, of which each takes 8 bytes.
 * Otherwise looks at three ranks on each of three nodes. */
struct outcome experiment_run(const struct experiment *experiment, int64_t step_limit);

/* For two ranks or more. Each bound holds by itself; no algorithm need meet them all at once. */
struct figures experiment_lower_bounds(const struct experiment *experiment);

/* Whether the call has a block for each rank. */
bool experiment_has_blocks(enum call_kind kind);
