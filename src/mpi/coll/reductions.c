/* The collectives that combine data. */
#include "datatype/overlap.h"
#include "mpi/coll/collective.h"
#include "mpi/coll/faults.h"

/* How many elements this rank gives, and how many it gets. */
struct amounts {
    int64_t given, gotten;
};

/* Also resolves MPI_IN_PLACE. */
static ALWAYS_INLINE struct error *check(struct reduction *reduction, struct amounts amounts,
                                         bool may_be_in_place)
{
    int64_t bytes = 0;
    if (unlikely(__builtin_mul_overflow(reduction->count, reduction->type->size, &bytes)))
        return fault_too_long();
    if (unlikely(reduction->output == MPI_IN_PLACE))
        return fault_in_place("recvbuf");
    struct buffer input = {(void *)reduction->input, amounts.given, reduction->type};
    struct buffer output = {reduction->output, amounts.gotten, reduction->type};
    if (input.base == MPI_IN_PLACE) {
        if (unlikely(!may_be_in_place))
            return fault_in_place("sendbuf");
        reduction->input = reduction->output;
        output.count = amounts.given;
    } else if (unlikely(fault_is_null(&input))) {
        return fault_null("sendbuf", &input);
    } else if (unlikely(input.base == output.base) && buffer_bytes(&input) > 0 && output.count > 0) {
        return fault_same_memory();
    }
    if (unlikely(fault_is_null(&output)))
        return fault_null("recvbuf", &output);
    return op_check(reduction->op, reduction->type);
}

struct error *collective_reduce(const void *sendbuf, void *recvbuf, int64_t count, struct datatype *type,
                                struct op *op, int root, struct comm *comm, struct deferral *deferral)
{
    struct reduction reduction = {sendbuf, recvbuf, count, type, op};
    if (root == MPI_PROC_NULL)
        return collective_run(comm, &(struct call){.kind = CALL_REDUCE, .root = root}, deferral);
    bool is_root = collective_is_root(comm, root);
    struct amounts amounts = {collective_has_block(root) ? count : 0, is_root ? count : 0};
    struct error *error = check(&reduction, amounts, is_root);
    return error ? error
                 : collective_run(comm, &(struct call){CALL_REDUCE, root, .reduction = &reduction}, deferral);
}

FLATTEN struct error *collective_allreduce(const void *sendbuf, void *recvbuf, int64_t count,
                                           struct datatype *type, struct op *op, struct comm *comm,
                                           struct deferral *deferral)
{
    struct reduction reduction = {sendbuf, recvbuf, count, type, op};
    struct error *error = check(&reduction, (struct amounts){count, count}, !comm_is_inter(comm));
    return error ? error
                 : collective_run(comm, &(struct call){CALL_ALLREDUCE, .reduction = &reduction}, deferral);
}

static struct error *scan(enum call_kind kind, struct reduction reduction, struct comm *comm,
                          struct deferral *deferral)
{
    if (comm_is_inter(comm))
        return error_new(MPI_ERR_COMM, "MPI defines no scan on an intercommunicator");
    /* Rank 0 of an exscan needs no buffer. One that it does pass is checked, so that all ranks refuse alike.
     */
    bool gets_nothing = kind == CALL_EXSCAN && comm->team.rank == 0 && !reduction.output;
    struct error *error =
        check(&reduction, (struct amounts){reduction.count, gets_nothing ? 0 : reduction.count}, true);
    return error ? error : collective_run(comm, &(struct call){kind, .reduction = &reduction}, deferral);
}

struct error *collective_scan(const void *sendbuf, void *recvbuf, int64_t count, struct datatype *type,
                              struct op *op, struct comm *comm, struct deferral *deferral)
{
    return scan(CALL_SCAN, (struct reduction){sendbuf, recvbuf, count, type, op}, comm, deferral);
}

struct error *collective_exscan(const void *sendbuf, void *recvbuf, int64_t count, struct datatype *type,
                                struct op *op, struct comm *comm, struct deferral *deferral)
{
    return scan(CALL_EXSCAN, (struct reduction){sendbuf, recvbuf, count, type, op}, comm, deferral);
}

/* Working space is laid out like the input, so its blocks must not share bytes. */
static struct error *check_scattering(struct reduction *reduction, int64_t gotten, const struct comm *comm)
{
    struct error *error = check(reduction, (struct amounts){reduction->count, gotten}, !comm_is_inter(comm));
    bool overlap = false;
    if (!error)
        error = overlap_find(reduction->type, reduction->count, &overlap);
    if (error || !overlap)
        return error;
    return error_cure(error_new(MPI_ERR_TYPE, "the elements of the send buffer overlap"),
                      "copy them apart, or use one MPI_Reduce for each rank");
}

struct error *collective_reduce_scatter(const void *sendbuf, void *recvbuf, const int64_t *counts,
                                        struct datatype *type, struct op *op, struct comm *comm,
                                        struct deferral *deferral)
{
    struct reduction reduction = {sendbuf, recvbuf, 0, type, op};
    for (int rank = 0; rank < comm_size(comm); rank++)
        if (__builtin_add_overflow(reduction.count, counts[rank], &reduction.count))
            return fault_too_long();
    struct error *error = check_scattering(&reduction, counts[comm->team.rank], comm);
    struct call call = {CALL_REDUCE_SCATTER, .recv = &(struct blocks){.counts = counts},
                        .reduction = &reduction};
    return error ? error : collective_run(comm, &call, deferral);
}

struct error *collective_reduce_scatter_block(const void *sendbuf, void *recvbuf, int64_t count,
                                              struct datatype *type, struct op *op, struct comm *comm,
                                              struct deferral *deferral)
{
    struct reduction reduction = {sendbuf, recvbuf, 0, type, op};
    if (__builtin_mul_overflow(count, comm_size(comm), &reduction.count))
        return fault_too_long();
    struct error *error = check_scattering(&reduction, count, comm);
    struct call call = {CALL_REDUCE_SCATTER_BLOCK, .recv = &(struct blocks){.first.count = count},
                        .reduction = &reduction};
    return error ? error : collective_run(comm, &call, deferral);
}
