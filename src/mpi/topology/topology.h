/* topology.h - what the three kinds of virtual topology have in common.
 *
 * A topology never changes once it is attached, so a communicator's duplicates share it. Ranks keep their
 * order: `reorder` is a permission that is not used.
 */
#pragma once

#include "coll/neighbourhood.h"
#include "mpi/comm/comm.h"

/* Integers that the topology owns. */
struct numbers {
    int *at;
    int count;
};

struct topology {
    struct object object;
    int kind;                             /* MPI_CART, MPI_GRAPH or MPI_DIST_GRAPH */
    struct numbers sources, destinations; /* of this rank, in the order of the blocks of a collective */
    struct neighbourhood neighbourhood;

    /* Those of the other kinds are empty. */
    struct numbers dims, periods;
    struct numbers index, edges;
    struct numbers source_weights, destination_weights;
    bool is_weighted;
};

struct numbers numbers_zeroed(int count);
struct numbers numbers_copied(const int *from, int count);

/* Stores the first ones, as far as there is room. */
void numbers_store(struct numbers numbers, int *to, int room);

/* An error unless the program's array, whose length is the parameter `name`, holds `needed` entries. */
struct error *topology_check_room(int room, int needed, const char *name);

/* Collective. The first `count` ranks of `comm` get a communicator, and the others NULL. */
struct error *topology_take_ranks(struct comm *comm, int count, struct comm **part);

/* Gives a new communicator a copy of `topology`, which is filled in but for `object` and `neighbourhood`. It
 * takes over the numbers. */
void topology_attach(struct comm *comm, const struct topology *topology);

/* NULL if it has none. */
static inline const struct topology *topology_of(const struct comm *comm)
{
    return comm->topology ? CONTAINER_OF(comm->topology, struct topology, object) : NULL;
}

/* An error unless the communicator has a topology of that kind. */
struct error *topology_check(const struct comm *comm, int kind);

/* 0 without a topology. */
static inline int topology_in_degree(const struct comm *comm)
{
    return comm->topology ? topology_of(comm)->sources.count : 0;
}

static inline int topology_out_degree(const struct comm *comm)
{
    return comm->topology ? topology_of(comm)->destinations.count : 0;
}

void topology_test(struct comm *comm, int *kind);
