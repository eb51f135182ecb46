/* drill.h - one collective of any kind and size, whose result is checked if it says that it has succeeded. */
#pragma once

#include <string.h>

#include "support/check.h"

enum drill_kind {
    DRILL_BARRIER,
    DRILL_BCAST,
    DRILL_ALLGATHER,
    DRILL_ALLTOALL,
    DRILL_REDUCE,
    DRILL_ALLREDUCE,
    DRILL_GATHER,
    DRILL_GATHERV,
    DRILL_SCATTER,
    DRILL_SCATTERV,
    DRILL_ALLGATHERV,
    DRILL_REDUCE_SCATTER,
    DRILL_REDUCE_SCATTER_BLOCK, /* the direct path serves those up to here */
    DRILL_ALLTOALLV,
    DRILL_ALLTOALLW,
    DRILL_SCAN,
    DRILL_EXSCAN,
    DRILL_KINDS,
};

enum { DRILL_MOST_RANKS = 64 };

struct drill {
    MPI_Comm comm;
    enum drill_kind kind;
    bool is_blocking;
    int rank, size, root, count;
    unsigned salt;
    unsigned *in, *out; /* `count` for each rank */
    int counts[DRILL_MOST_RANKS], offsets[DRILL_MOST_RANKS], byte_offsets[DRILL_MOST_RANKS];
    MPI_Datatype types[DRILL_MOST_RANKS];
};

static inline unsigned drill_value(const struct drill *d, int rank, int index)
{
    return (d->salt + (unsigned)index) * (2U * rank + 1) + rank;
}

static inline unsigned drill_sum(const struct drill *d, int ranks, int index)
{
    unsigned sum = 0;
    for (int rank = 0; rank < ranks; rank++)
        sum += drill_value(d, rank, index);
    return sum;
}

static inline int drill_result_count(const struct drill *d)
{
    switch (d->kind) {
    case DRILL_BARRIER:
        return 0;
    case DRILL_REDUCE:
        return d->rank == d->root ? d->count : 0;
    case DRILL_EXSCAN:
        return d->rank > 0 ? d->count : 0;
    case DRILL_GATHER:
    case DRILL_GATHERV:
        return d->rank == d->root ? d->size * d->count : 0;
    case DRILL_ALLGATHER:
    case DRILL_ALLGATHERV:
    case DRILL_ALLTOALL:
    case DRILL_ALLTOALLV:
    case DRILL_ALLTOALLW:
        return d->size * d->count;
    default:
        return d->count;
    }
}

static inline unsigned drill_result(const struct drill *d, int index)
{
    int own_block = d->rank * d->count;
    switch (d->kind) {
    case DRILL_BCAST:
        return drill_value(d, d->root, index);
    case DRILL_SCATTER:
    case DRILL_SCATTERV:
        return drill_value(d, d->root, own_block + index);
    case DRILL_ALLTOALL:
    case DRILL_ALLTOALLV:
    case DRILL_ALLTOALLW:
        return drill_value(d, index / d->count, own_block + index % d->count);
    case DRILL_REDUCE:
    case DRILL_ALLREDUCE:
        return drill_sum(d, d->size, index);
    case DRILL_REDUCE_SCATTER:
    case DRILL_REDUCE_SCATTER_BLOCK:
        return drill_sum(d, d->size, own_block + index);
    case DRILL_SCAN:
        return drill_sum(d, d->rank + 1, index);
    case DRILL_EXSCAN:
        return drill_sum(d, d->rank, index);
    default:
        return drill_value(d, index / d->count, index % d->count);
    }
}

static inline int drill_block(struct drill *d)
{
    MPI_Datatype type = MPI_UNSIGNED;
    int n = d->count;
    switch (d->kind) {
    case DRILL_BARRIER:
        return MPI_Barrier(d->comm);
    case DRILL_BCAST:
        return MPI_Bcast(d->out, n, type, d->root, d->comm);
    case DRILL_ALLGATHER:
        return MPI_Allgather(d->in, n, type, d->out, n, type, d->comm);
    case DRILL_ALLTOALL:
        return MPI_Alltoall(d->in, n, type, d->out, n, type, d->comm);
    case DRILL_REDUCE:
        return MPI_Reduce(d->in, d->out, n, type, MPI_SUM, d->root, d->comm);
    case DRILL_ALLREDUCE:
        return MPI_Allreduce(d->in, d->out, n, type, MPI_SUM, d->comm);
    case DRILL_GATHER:
        return MPI_Gather(d->in, n, type, d->out, n, type, d->root, d->comm);
    case DRILL_GATHERV:
        return MPI_Gatherv(d->in, n, type, d->out, d->counts, d->offsets, type, d->root, d->comm);
    case DRILL_SCATTER:
        return MPI_Scatter(d->in, n, type, d->out, n, type, d->root, d->comm);
    case DRILL_SCATTERV:
        return MPI_Scatterv(d->in, d->counts, d->offsets, type, d->out, n, type, d->root, d->comm);
    case DRILL_ALLGATHERV:
        return MPI_Allgatherv(d->in, n, type, d->out, d->counts, d->offsets, type, d->comm);
    case DRILL_ALLTOALLV:
        return MPI_Alltoallv(d->in, d->counts, d->offsets, type, d->out, d->counts, d->offsets, type,
                             d->comm);
    case DRILL_ALLTOALLW:
        return MPI_Alltoallw(d->in, d->counts, d->byte_offsets, d->types, d->out, d->counts, d->byte_offsets,
                             d->types, d->comm);
    case DRILL_REDUCE_SCATTER:
        return MPI_Reduce_scatter(d->in, d->out, d->counts, type, MPI_SUM, d->comm);
    case DRILL_REDUCE_SCATTER_BLOCK:
        return MPI_Reduce_scatter_block(d->in, d->out, n, type, MPI_SUM, d->comm);
    case DRILL_SCAN:
        return MPI_Scan(d->in, d->out, n, type, MPI_SUM, d->comm);
    default:
        return MPI_Exscan(d->in, d->out, n, type, MPI_SUM, d->comm);
    }
}

static inline int drill_start(struct drill *d, MPI_Request *request)
{
    MPI_Datatype type = MPI_UNSIGNED;
    int n = d->count;
    switch (d->kind) {
    case DRILL_BARRIER:
        return MPI_Ibarrier(d->comm, request);
    case DRILL_BCAST:
        return MPI_Ibcast(d->out, n, type, d->root, d->comm, request);
    case DRILL_ALLGATHER:
        return MPI_Iallgather(d->in, n, type, d->out, n, type, d->comm, request);
    case DRILL_ALLTOALL:
        return MPI_Ialltoall(d->in, n, type, d->out, n, type, d->comm, request);
    case DRILL_REDUCE:
        return MPI_Ireduce(d->in, d->out, n, type, MPI_SUM, d->root, d->comm, request);
    case DRILL_ALLREDUCE:
        return MPI_Iallreduce(d->in, d->out, n, type, MPI_SUM, d->comm, request);
    case DRILL_GATHER:
        return MPI_Igather(d->in, n, type, d->out, n, type, d->root, d->comm, request);
    case DRILL_GATHERV:
        return MPI_Igatherv(d->in, n, type, d->out, d->counts, d->offsets, type, d->root, d->comm, request);
    case DRILL_SCATTER:
        return MPI_Iscatter(d->in, n, type, d->out, n, type, d->root, d->comm, request);
    case DRILL_SCATTERV:
        return MPI_Iscatterv(d->in, d->counts, d->offsets, type, d->out, n, type, d->root, d->comm, request);
    case DRILL_ALLGATHERV:
        return MPI_Iallgatherv(d->in, n, type, d->out, d->counts, d->offsets, type, d->comm, request);
    case DRILL_ALLTOALLV:
        return MPI_Ialltoallv(d->in, d->counts, d->offsets, type, d->out, d->counts, d->offsets, type,
                              d->comm, request);
    case DRILL_ALLTOALLW:
        return MPI_Ialltoallw(d->in, d->counts, d->byte_offsets, d->types, d->out, d->counts, d->byte_offsets,
                              d->types, d->comm, request);
    case DRILL_REDUCE_SCATTER:
        return MPI_Ireduce_scatter(d->in, d->out, d->counts, type, MPI_SUM, d->comm, request);
    case DRILL_REDUCE_SCATTER_BLOCK:
        return MPI_Ireduce_scatter_block(d->in, d->out, n, type, MPI_SUM, d->comm, request);
    case DRILL_SCAN:
        return MPI_Iscan(d->in, d->out, n, type, MPI_SUM, d->comm, request);
    default:
        return MPI_Iexscan(d->in, d->out, n, type, MPI_SUM, d->comm, request);
    }
}

/* All members pass equal dice. */
static inline struct drill drill_choose(MPI_Comm comm, struct random dice)
{
    static const int most_counts[] = {4, 4, 4, 30, 30, 600, 6000, 90000};
    struct drill d = {.comm = comm, .rank = rank_in(comm), .size = size_of(comm)};
    bool favours_direct_path = random_below(&dice, 2);
    d.kind = random_below(&dice, favours_direct_path ? DRILL_REDUCE_SCATTER_BLOCK + 1 : DRILL_KINDS);
    d.is_blocking = favours_direct_path || random_below(&dice, 2);
    d.root = random_below(&dice, d.size);
    d.count = 1 + random_below(&dice, most_counts[random_below(&dice, sizeof most_counts / sizeof(int))]);
    d.salt = (unsigned)random_next(&dice);
    CHECK(d.size <= DRILL_MOST_RANKS);
    for (int rank = 0; rank < d.size; rank++) {
        d.counts[rank] = d.count;
        d.offsets[rank] = rank * d.count;
        d.byte_offsets[rank] = d.offsets[rank] * (int)sizeof(unsigned);
        d.types[rank] = MPI_UNSIGNED;
    }
    return d;
}

/* Returns the call's code. Whatever that is, the buffers are spoilt at once, as a program's would be. */
static inline int drill_run(struct drill *d)
{
    size_t total = (size_t)d->size * d->count;
    d->in = calloc(2 * total, sizeof *d->in);
    d->out = d->in + total;
    for (size_t i = 0; i < total; i++)
        d->in[i] = drill_value(d, d->rank, (int)i);
    if (d->kind == DRILL_BCAST && d->rank == d->root)
        memcpy(d->out, d->in, d->count * sizeof *d->in);

    MPI_Request request = MPI_REQUEST_NULL;
    if (!d->is_blocking)
        CHECK_EQUAL(drill_start(d, &request), MPI_SUCCESS);
    int code = d->is_blocking ? drill_block(d) : MPI_Wait(&request, MPI_STATUS_IGNORE);

    int checked = code == MPI_SUCCESS ? drill_result_count(d) : 0;
    for (int i = 0; i < checked; i++)
        CHECK_EQUAL(d->out[i], drill_result(d, i));
    explicit_bzero(d->in, 2 * total * sizeof *d->in);
    free(d->in);
    return code;
}
