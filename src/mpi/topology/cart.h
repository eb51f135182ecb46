/* cart.h - Cartesian topologies. Ranks count through the grid with the last coordinate running fastest. */
#pragma once

#include "mpi/topology/topology.h"

struct error *cart_create(struct comm *comm, int ndims, const int *dims, const int *periods,
                          struct comm **grid);
struct error *cart_map(struct comm *comm, int ndims, const int *dims, const int *periods, int *rank);

/* If no dimension remains, rank 0 alone gets a communicator. */
struct error *cart_sub(struct comm *comm, const int *remains, struct comm **slice);

/* 0 without a Cartesian topology. */
static inline int cart_ndims(const struct comm *comm)
{
    return comm->topology ? topology_of(comm)->dims.count : 0;
}

struct error *cart_get_ndims(struct comm *comm, int *ndims);
struct error *cart_get(struct comm *comm, int room, int *dims, int *periods, int *coords);
struct error *cart_rank(struct comm *comm, const int *coords, int *rank);
struct error *cart_coords(struct comm *comm, int rank, int room, int *coords);
struct error *cart_shift(struct comm *comm, int direction, int displacement, int *source, int *destination);
