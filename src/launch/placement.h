/* placement.h - which processors each of a node's ranks gets.
 *
 * Ranks are first dealt to domains: the whole node, or the parts that --map-by names. A domain's cores are
 * then shared out in order, in proportion to the ranks' threads. Hardware threads are shared out instead only
 * where the cores are too few. Last, a rank's set grows to the parts that --bind-to names.
 */
#pragma once

#include "launch/machine.h"

struct seat {
    hwloc_bitmap_t cpus; /* NULL for a rank that is not bound */
    int threads;         /* how many it can run without taking from others; at least 1 */
};

struct placement {
    bool is_crowded; /* some ranks have to take turns on a processor */
    int seat_count;
    struct seat *seats; /* by position on the node */
};

/* `other_ranks` belong to other hosts that have the same processors, as containers on one machine do. If
 * there are any, ranks are bound only on request. */
struct placement placement_make(const struct machine *machine, const struct plan *plan, int node,
                                int other_ranks);
void placement_clear(struct placement *placement);
