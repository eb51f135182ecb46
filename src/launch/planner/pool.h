/* pool.h - choosing the hosts that some programs may use. */
#pragma once

#include "launch/planner/order.h"

/* Each selects from the ones before it. Any may be empty; if all are, the pool is this machine. */
struct sources {
    const struct roster *allocation, *file, *list;
};

/* Leaves out what -x names, and then the hosts beyond -N. A host without a count has that of a wider source.
 * The caller clears the pool, after an error too. */
struct error *pool_choose(const struct order *order, const struct sources *sources, struct roster *pool);
