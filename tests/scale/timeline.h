/* timeline.h - replays the schedules of a whole team without their data, and finds when the last rank ends.
 *
 * A rank sends one message at a time, and receives one at a time in the order of their arrival. No send waits
 * for its receive. Two clocks run: on one every message takes a round, and the other has the prices of
 * cost.h. Nothing else is shared, so ranks never get in each other's way.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "coll/schedule.h"

enum { TIMELINE_RANK_BITS = 22, TIMELINE_MOST_RANKS = 1 << TIMELINE_RANK_BITS };

enum timeline_clock { IN_ROUNDS, IN_PICOSECONDS, TIMELINE_CLOCKS };

struct moment {
    int64_t on[TIMELINE_CLOCKS];
};

struct timeline;

/* The ranks fill one node after another. */
struct timeline *timeline_new(int ranks, int ranks_per_node);
void timeline_free(struct timeline *timeline);

/* For each rank in turn. It keeps at most 8 bytes of a step. */
void timeline_add(struct timeline *timeline, const struct schedule *schedule);

/* Returns false if the sends and the receives do not pair up, size for size, or if ranks wait in a circle. */
bool timeline_replay(struct timeline *timeline, struct moment *end);
