#include "mpi/topology/neighbour.h"

#include "mpi/coll/faults.h"

static struct error *exchange(enum call_kind kind, const struct blocks *send, const struct blocks *recv,
                              struct comm *comm, struct deferral *deferral)
{
    const struct topology *topology = topology_of(comm);
    if (!topology) {
        struct error *error =
            error_new(MPI_ERR_TOPOLOGY, "the communicator has no topology, and so no neighbours");
        return error_cure(error, "use the communicator that MPI_Cart_create or a graph constructor returned");
    }
    struct error *error = NULL;
    if (topology->destinations.count > 0)
        error = fault_in_blocks(send, topology->destinations.count, "sendbuf");
    if (topology->sources.count > 0 && !error)
        error = fault_in_blocks(recv, topology->sources.count, "recvbuf");
    struct call call = {kind, .send = send, .recv = recv, .neighbourhood = &topology->neighbourhood};
    return error ? error : collective_run(comm, &call, deferral);
}

struct error *neighbour_allgather(const struct buffer *own, const struct buffer *each, struct comm *comm,
                                  struct deferral *deferral)
{
    struct blocks send = {.first = *own};
    struct blocks recv = {.first = *each};
    return exchange(CALL_NEIGHBOR_ALLGATHER, &send, &recv, comm, deferral);
}

struct error *neighbour_allgatherv(const struct buffer *own, void *all, const int64_t *counts,
                                   const int64_t *displacements, struct datatype *type, struct comm *comm,
                                   struct deferral *deferral)
{
    struct blocks send = {.first = *own};
    struct blocks recv = blocks_irregular(all, counts, displacements, type);
    return exchange(CALL_NEIGHBOR_ALLGATHERV, &send, &recv, comm, deferral);
}

struct error *neighbour_alltoall(const struct buffer *each_sent, const struct buffer *each_received,
                                 struct comm *comm, struct deferral *deferral)
{
    struct blocks send = {.first = *each_sent};
    struct blocks recv = {.first = *each_received};
    return exchange(CALL_NEIGHBOR_ALLTOALL, &send, &recv, comm, deferral);
}

struct error *neighbour_alltoallv(const void *sendbuf, const int64_t *sendcounts, const int64_t *sdispls,
                                  struct datatype *sendtype, void *recvbuf, const int64_t *recvcounts,
                                  const int64_t *rdispls, struct datatype *recvtype, struct comm *comm,
                                  struct deferral *deferral)
{
    struct blocks send = blocks_irregular(sendbuf, sendcounts, sdispls, sendtype);
    struct blocks recv = blocks_irregular(recvbuf, recvcounts, rdispls, recvtype);
    return exchange(CALL_NEIGHBOR_ALLTOALLV, &send, &recv, comm, deferral);
}

struct error *neighbour_alltoallw(const void *sendbuf, const int64_t *sendcounts, const int64_t *sdispls,
                                  struct datatype **sendtypes, void *recvbuf, const int64_t *recvcounts,
                                  const int64_t *rdispls, struct datatype **recvtypes, struct comm *comm,
                                  struct deferral *deferral)
{
    struct blocks send = blocks_typed(sendbuf, sendcounts, sdispls, sendtypes);
    struct blocks recv = blocks_typed(recvbuf, recvcounts, rdispls, recvtypes);
    return exchange(CALL_NEIGHBOR_ALLTOALLW, &send, &recv, comm, deferral);
}
