/* collective.h - MPI's collective calls: what is left to check, before the collective layer runs them.
 *
 * `deferral` is NULL in the blocking forms. An argument that does not count at this rank is NULL or empty.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "coll/call.h"
#include "mpi/comm/comm.h"

/* Asks for a request in place of the finished operation. */
struct deferral {
    bool is_persistent;
    struct request *request; /* stays NULL if the call fails */
};

/* These two are for a call that has been checked. */
struct error *collective_defer(struct comm *comm, const struct call *call, struct deferral *deferral);

static inline struct error *collective_run(struct comm *comm, const struct call *call,
                                           struct deferral *deferral)
{
    return deferral ? collective_defer(comm, call, deferral) : coll_call(comm->coll, call, NULL);
}

static inline bool collective_is_root(const struct comm *comm, int root)
{
    return root == (comm_is_inter(comm) ? MPI_ROOT : comm->team.rank);
}

/* Whether the rank has a block of its own in a rooted call, which no rank of a root's group has in an
 * intercommunicator. */
static inline bool collective_has_block(int root)
{
    return root != MPI_ROOT && root != MPI_PROC_NULL;
}

/* Moving data */

struct error *collective_barrier(struct comm *comm, struct deferral *deferral);
struct error *collective_bcast(const struct buffer *data, int root, struct comm *comm,
                               struct deferral *deferral);

struct error *collective_gather(const struct buffer *own, const struct buffer *each, int root,
                                struct comm *comm, struct deferral *deferral);
struct error *collective_gatherv(const struct buffer *own, void *all, const int64_t *counts,
                                 const int64_t *displacements, struct datatype *type, int root,
                                 struct comm *comm, struct deferral *deferral);

struct error *collective_scatter(const struct buffer *each, const struct buffer *own, int root,
                                 struct comm *comm, struct deferral *deferral);
struct error *collective_scatterv(const void *all, const int64_t *counts, const int64_t *displacements,
                                  struct datatype *type, const struct buffer *own, int root,
                                  struct comm *comm, struct deferral *deferral);

struct error *collective_allgather(const struct buffer *own, const struct buffer *each, struct comm *comm,
                                   struct deferral *deferral);
struct error *collective_allgatherv(const struct buffer *own, void *all, const int64_t *counts,
                                    const int64_t *displacements, struct datatype *type, struct comm *comm,
                                    struct deferral *deferral);

struct error *collective_alltoall(const struct buffer *each_sent, const struct buffer *each_received,
                                  struct comm *comm, struct deferral *deferral);
struct error *collective_alltoallv(const void *sendbuf, const int64_t *sendcounts, const int64_t *sdispls,
                                   struct datatype *sendtype, void *recvbuf, const int64_t *recvcounts,
                                   const int64_t *rdispls, struct datatype *recvtype, struct comm *comm,
                                   struct deferral *deferral);
struct error *collective_alltoallw(const void *sendbuf, const int64_t *sendcounts, const int64_t *sdispls,
                                   struct datatype **sendtypes, void *recvbuf, const int64_t *recvcounts,
                                   const int64_t *rdispls, struct datatype **recvtypes, struct comm *comm,
                                   struct deferral *deferral);

/* Reductions */

struct error *collective_reduce(const void *sendbuf, void *recvbuf, int64_t count, struct datatype *type,
                                struct op *op, int root, struct comm *comm, struct deferral *deferral);
struct error *collective_allreduce(const void *sendbuf, void *recvbuf, int64_t count, struct datatype *type,
                                   struct op *op, struct comm *comm, struct deferral *deferral);
struct error *collective_scan(const void *sendbuf, void *recvbuf, int64_t count, struct datatype *type,
                              struct op *op, struct comm *comm, struct deferral *deferral);
struct error *collective_exscan(const void *sendbuf, void *recvbuf, int64_t count, struct datatype *type,
                                struct op *op, struct comm *comm, struct deferral *deferral);
struct error *collective_reduce_scatter(const void *sendbuf, void *recvbuf, const int64_t *counts,
                                        struct datatype *type, struct op *op, struct comm *comm,
                                        struct deferral *deferral);
struct error *collective_reduce_scatter_block(const void *sendbuf, void *recvbuf, int64_t count,
                                              struct datatype *type, struct op *op, struct comm *comm,
                                              struct deferral *deferral);
