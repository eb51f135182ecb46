#include "mpi/file/consensus.h"

#include <inttypes.h>
#include <string.h>

#include "base/numbers.h"
#include "coll/call.h"
#include "mpi/comm/context.h"
#include "mpi/datatype/constructors.h"

static int64_t add(int64_t a, int64_t b)
{
    return a > INT64_MAX - b ? INT64_MAX : a + b;
}

static struct summary combine(struct summary a, struct summary b)
{
    return (struct summary){
        .first = smaller(a.first, b.first),
        .end = larger(a.end, b.end),
        .failed_rank = smaller(a.failed_rank, b.failed_rank),
        .spans = add(a.spans, b.spans),
        .bytes = add(a.bytes, b.bytes),
        .runs = add(a.runs, b.runs),
        .members = a.members + b.members,
        .disorderly_members = a.disorderly_members + b.disorderly_members,
    };
}

/* Operands need not be aligned. */
static void combine_all(const struct op_callback *callback, const void *in, void *inout, int64_t count,
                        struct datatype *type)
{
    (void)callback;
    for (int64_t at = 0; at < count * type->size; at += type->size) {
        struct summary left;
        struct summary right;
        memcpy(&left, (const char *)in + at, sizeof left);
        memcpy(&right, (char *)inout + at, sizeof right);
        right = combine(left, right);
        memcpy((char *)inout + at, &right, sizeof right);
    }
}

static struct op summing = {
    .object = {.kind = OBJECT_OP, .references = 1},
    .kind = OP_USER,
    .is_commutative = true,
    .callback = {.invoke = combine_all, .count_limit = INT64_MAX},
};

static struct datatype *summary_type; /* made on first need, and kept */

struct error *consensus_start_sum(struct comm *comm, const struct error *own, struct summary *summaries,
                                  int count, struct request **request)
{
    /* After a death members leave a call at different steps, and must not take old messages for new ones. */
    struct team collective = context_side_channel(comm, CHANNEL_WITHIN_GROUP);
    struct error *error = fate_check(&collective, MPI_ANY_SOURCE);
    if (!error && !summary_type)
        error = type_contiguous(sizeof *summaries, datatype_byte, &summary_type, false);
    if (error)
        return error;
    summaries->failed_rank = own ? comm->team.rank : SUMMARY_EMPTY.failed_rank;
    struct reduction reduction = {summaries, summaries, count, summary_type, &summing};
    struct call call = {.kind = CALL_ALLREDUCE, .reduction = &reduction, .suits_attendant = true};
    return coll_call(comm->coll, &call, request);
}

struct error *consensus_start_telling(struct comm *comm, const struct error *own, const struct summary *sum,
                                      struct error *told, struct request **request)
{
    if (own)
        *told = *own;
    struct buffer data = buffer_of_bytes(told, sizeof *told);
    return coll_ibcast(comm->coll, &data, (int)sum->failed_rank, request);
}

struct error *consensus_adopt(const struct summary *sum, const struct error *told)
{
    struct error *error =
        error_new(told->code, "on rank %" PRId64 " of the file: %s", sum->failed_rank, told->message);
    return error_cure(error_cause(error, told->cause), "%s", told->cure);
}

struct error *consensus_sum(struct comm *comm, struct error *error, struct summary *summary)
{
    struct error *breakdown = consensus_start_sum(comm, error, summary, 1, NULL);
    if (breakdown || !summary_has_failure(summary))
        return error_first(breakdown, error);
    struct error told;
    breakdown = consensus_start_telling(comm, error, summary, &told, NULL);
    return error_first(breakdown, error) ?: consensus_adopt(summary, &told);
}

struct error *consensus_reach(struct comm *comm, struct error *error)
{
    struct summary summary = SUMMARY_EMPTY;
    return consensus_sum(comm, error, &summary);
}

struct error *consensus_on_value(struct comm *comm, struct error *error, int64_t value, const char *what)
{
    struct summary summary = {.first = value, .end = value};
    error = consensus_sum(comm, error, &summary);
    if (error || summary.first == summary.end)
        return error;
    return error_new(MPI_ERR_NOT_SAME, "the ranks differ in %s, which must be the same for all", what);
}
