/* neighbour.h - the collectives between the neighbours of a topology, as in mpi/coll/collective.h.
 *
 * A rank without sources or without destinations gets NULL or empty arguments for that side.
 */
#pragma once

#include "mpi/coll/collective.h"
#include "mpi/topology/topology.h"

struct error *neighbour_allgather(const struct buffer *own, const struct buffer *each, struct comm *comm,
                                  struct deferral *deferral);
struct error *neighbour_allgatherv(const struct buffer *own, void *all, const int64_t *counts,
                                   const int64_t *displacements, struct datatype *type, struct comm *comm,
                                   struct deferral *deferral);
struct error *neighbour_alltoall(const struct buffer *each_sent, const struct buffer *each_received,
                                 struct comm *comm, struct deferral *deferral);
struct error *neighbour_alltoallv(const void *sendbuf, const int64_t *sendcounts, const int64_t *sdispls,
                                  struct datatype *sendtype, void *recvbuf, const int64_t *recvcounts,
                                  const int64_t *rdispls, struct datatype *recvtype, struct comm *comm,
                                  struct deferral *deferral);
struct error *neighbour_alltoallw(const void *sendbuf, const int64_t *sendcounts, const int64_t *sdispls,
                                  struct datatype **sendtypes, void *recvbuf, const int64_t *recvcounts,
                                  const int64_t *rdispls, struct datatype **recvtypes, struct comm *comm,
                                  struct deferral *deferral);
