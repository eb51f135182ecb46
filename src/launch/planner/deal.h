/* deal.h - sharing ranks out among the hosts of a pool. More ranks than slots use the slots again. */
#pragma once

#include "base/node_map.h"
#include "launch/planner/order.h"

/* Where a job's ranks go. Nodes are numbered by their first rank, and each has one. A zeroed one is empty. */
struct seating {
    struct roster nodes;
    struct node_map map;
    struct roster universe; /* every host that could have had ranks, with room for how many */
};

/* Seats the job's next ranks. If they are all of it, the map is left to repeat, and so stays small. */
void deal_ranks(const struct roster *pool, enum distribution distribution, int count, bool is_whole_job,
                struct seating *seating);

void seating_clear(struct seating *seating);
