/* The collectives that move data without changing it. */
#include "mpi/coll/collective.h"
#include "mpi/coll/faults.h"

static struct error *check_apart(struct buffer sent, struct buffer received)
{
    bool are_same = sent.base == received.base && sent.type == received.type;
    return are_same && buffer_bytes(&sent) > 0 && buffer_bytes(&received) > 0 ? fault_same_memory() : NULL;
}

/* For a rank that has both a block of its own and a block for each rank. */
static struct error *check_own_and_all(const struct blocks *own, const char *own_name,
                                       const struct blocks *all, const char *all_name,
                                       const struct comm *comm)
{
    struct error *error = fault_in_blocks(all, comm_target_count(comm), all_name);
    if (error)
        return error;
    if (comm_is_inter(comm))
        return blocks_are_in_place(own) ? fault_in_place(own_name) : NULL;
    return check_apart(own->first, blocks_at(all, comm->team.rank));
}

static struct error *gather(enum call_kind kind, const struct buffer *own, const struct blocks *recv,
                            int root, struct comm *comm, struct deferral *deferral)
{
    struct blocks send = {.first = *own};
    struct call call = {kind, root, .send = &send};
    struct error *error = NULL;
    if (collective_is_root(comm, root)) {
        call.recv = recv;
        error = check_own_and_all(&send, "sendbuf", recv, "recvbuf", comm);
    } else if (blocks_are_in_place(&send)) {
        error = fault_in_place("sendbuf");
    }
    return error ? error : collective_run(comm, &call, deferral);
}

static struct error *scatter(enum call_kind kind, const struct blocks *send, const struct buffer *own,
                             int root, struct comm *comm, struct deferral *deferral)
{
    struct blocks recv = {.first = *own};
    struct call call = {kind, root, .recv = &recv};
    struct error *error = NULL;
    if (collective_is_root(comm, root)) {
        call.send = send;
        error = check_own_and_all(&recv, "recvbuf", send, "sendbuf", comm);
    } else if (blocks_are_in_place(&recv)) {
        error = fault_in_place("recvbuf");
    }
    return error ? error : collective_run(comm, &call, deferral);
}

static struct error *allgather(enum call_kind kind, const struct buffer *own, const struct blocks *recv,
                               struct comm *comm, struct deferral *deferral)
{
    struct blocks send = {.first = *own};
    struct error *error = check_own_and_all(&send, "sendbuf", recv, "recvbuf", comm);
    return error ? error : collective_run(comm, &(struct call){kind, .send = &send, .recv = recv}, deferral);
}

static struct error *check_alltoall(const struct blocks *send, const struct blocks *recv,
                                    const struct comm *comm)
{
    struct error *error = fault_in_blocks(recv, comm_target_count(comm), "recvbuf");
    if (error)
        return error;
    if (blocks_are_in_place(send))
        return comm_is_inter(comm) ? fault_in_place("sendbuf") : NULL;
    error = fault_in_blocks(send, comm_target_count(comm), "sendbuf");
    if (error || comm_is_inter(comm))
        return error;
    return check_apart(blocks_at(send, comm->team.rank), blocks_at(recv, comm->team.rank));
}

static struct error *alltoall(enum call_kind kind, const struct blocks *send, const struct blocks *recv,
                              struct comm *comm, struct deferral *deferral)
{
    struct error *error = check_alltoall(send, recv, comm);
    return error ? error : collective_run(comm, &(struct call){kind, .send = send, .recv = recv}, deferral);
}

FLATTEN struct error *collective_barrier(struct comm *comm, struct deferral *deferral)
{
    static const struct call barrier = {.kind = CALL_BARRIER};
    return collective_run(comm, &barrier, deferral);
}

struct error *collective_bcast(const struct buffer *data, int root, struct comm *comm,
                               struct deferral *deferral)
{
    struct blocks blocks = {.first = *data};
    return collective_run(comm, &(struct call){CALL_BCAST, root, .recv = &blocks}, deferral);
}

struct error *collective_gather(const struct buffer *own, const struct buffer *each, int root,
                                struct comm *comm, struct deferral *deferral)
{
    return gather(CALL_GATHER, own, &(struct blocks){.first = *each}, root, comm, deferral);
}

struct error *collective_gatherv(const struct buffer *own, void *all, const int64_t *counts,
                                 const int64_t *displacements, struct datatype *type, int root,
                                 struct comm *comm, struct deferral *deferral)
{
    struct blocks recv = blocks_irregular(all, counts, displacements, type);
    return gather(CALL_GATHERV, own, &recv, root, comm, deferral);
}

struct error *collective_scatter(const struct buffer *each, const struct buffer *own, int root,
                                 struct comm *comm, struct deferral *deferral)
{
    return scatter(CALL_SCATTER, &(struct blocks){.first = *each}, own, root, comm, deferral);
}

struct error *collective_scatterv(const void *all, const int64_t *counts, const int64_t *displacements,
                                  struct datatype *type, const struct buffer *own, int root,
                                  struct comm *comm, struct deferral *deferral)
{
    struct blocks send = blocks_irregular(all, counts, displacements, type);
    return scatter(CALL_SCATTERV, &send, own, root, comm, deferral);
}

struct error *collective_allgather(const struct buffer *own, const struct buffer *each, struct comm *comm,
                                   struct deferral *deferral)
{
    return allgather(CALL_ALLGATHER, own, &(struct blocks){.first = *each}, comm, deferral);
}

struct error *collective_allgatherv(const struct buffer *own, void *all, const int64_t *counts,
                                    const int64_t *displacements, struct datatype *type, struct comm *comm,
                                    struct deferral *deferral)
{
    struct blocks recv = blocks_irregular(all, counts, displacements, type);
    return allgather(CALL_ALLGATHERV, own, &recv, comm, deferral);
}

struct error *collective_alltoall(const struct buffer *each_sent, const struct buffer *each_received,
                                  struct comm *comm, struct deferral *deferral)
{
    struct blocks send = {.first = *each_sent};
    struct blocks recv = {.first = *each_received};
    return alltoall(CALL_ALLTOALL, &send, &recv, comm, deferral);
}

struct error *collective_alltoallv(const void *sendbuf, const int64_t *sendcounts, const int64_t *sdispls,
                                   struct datatype *sendtype, void *recvbuf, const int64_t *recvcounts,
                                   const int64_t *rdispls, struct datatype *recvtype, struct comm *comm,
                                   struct deferral *deferral)
{
    struct blocks send = blocks_irregular(sendbuf, sendcounts, sdispls, sendtype);
    struct blocks recv = blocks_irregular(recvbuf, recvcounts, rdispls, recvtype);
    return alltoall(CALL_ALLTOALLV, &send, &recv, comm, deferral);
}

struct error *collective_alltoallw(const void *sendbuf, const int64_t *sendcounts, const int64_t *sdispls,
                                   struct datatype **sendtypes, void *recvbuf, const int64_t *recvcounts,
                                   const int64_t *rdispls, struct datatype **recvtypes, struct comm *comm,
                                   struct deferral *deferral)
{
    struct blocks send = blocks_typed(sendbuf, sendcounts, sdispls, sendtypes);
    struct blocks recv = blocks_typed(recvbuf, recvcounts, rdispls, recvtypes);
    return alltoall(CALL_ALLTOALLW, &send, &recv, comm, deferral);
}
