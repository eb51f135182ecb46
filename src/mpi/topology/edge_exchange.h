/* edge_exchange.h - bringing edges that any rank has named to the ranks at their ends. */
#pragma once

#include "mpi/comm/comm.h"

struct edge {
    int source, destination, weight;
};

struct edges {
    struct edge *at;
    int64_t count;
};

/* Collective. `own` gets each edge that touches this rank once, and is the caller's to free. Both ends see
 * their common edges in the same order. */
struct error *edge_exchange(struct comm *comm, struct edges named, struct edges *own);
