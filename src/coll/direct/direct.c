#include "coll/direct/direct.h"

#include <inttypes.h>

#include "base/hash.h"
#include "coll/algorithms/plan.h"
#include "coll/direct/round.h"
#include "coll/mismatch.h"
#include "coll/tag.h"
#include "msg/fate.h"

static struct error *explain_dispute(const struct direct *direct)
{
    struct terms first = direct->dispute.first;
    struct terms second = direct->dispute.second;
    first.member = direct->members[first.member].rank_in_team;
    second.member = direct->members[second.member].rank_in_team;
    if (first.tag != second.tag)
        return mismatch_of_calls(first.member, first.tag, second.member, second.tag);
    if (first.member == second.member)
        return mismatch_with_self(first.bytes, second.bytes);
    if (first.shape != second.shape && tag_has_common_root(first.tag))
        return mismatch_of_known_roots(first.tag, first.member, (int)first.shape, second.member,
                                       (int)second.shape);
    if (first.bytes == second.bytes)
        return mismatch_explain(
            error_new(MPI_ERR_TRUNCATE,
                      "ranks disagree on the counts of the %s: ranks %d and %d both have %" PRId64
                      " bytes in all, but share them out differently",
                      tag_call_name(first.tag), first.member, second.member, first.bytes));
    bool is_step = direct->size < direct->team->targets->size;
    if (is_step && (first.bytes == 0 || second.bytes == 0))
        return mismatch_explain(error_as_echo(error_new(MPI_ERR_TRUNCATE, "the %s has failed at rank %d",
                                                        tag_call_name(first.tag),
                                                        first.bytes == 0 ? first.member : second.member)));
    return mismatch_of_sizes(first.tag, first.member, first.bytes, second.member, second.bytes);
}

static COLD struct error *report(struct direct *direct)
{
    struct error *error = direct->failure ? direct->failure : explain_dispute(direct);
    direct->failure = NULL;
    direct->is_disputed = false;
    return error;
}

/* Adds irregular blocks up in the terms, and returns the longest. */
static int64_t state_blocks(struct direct *direct, const int64_t *counts, int64_t element_bytes)
{
    int64_t longest = 0;
    for (int member = 0; member < direct->size; member++) {
        int64_t bytes = counts[member] * element_bytes;
        direct->terms.bytes += bytes;
        direct->terms.shape = hash_add(direct->terms.shape, bytes);
        longest = larger(longest, bytes);
    }
    return longest;
}

/* The others' first round is a meeting too, at which they hear of it. */
static COLD void dispute_with_self(struct direct *direct, int64_t sent, int64_t expected)
{
    direct->is_disputed = true;
    direct->dispute = (struct dispute){direct->terms, direct->terms};
    direct->dispute.first.bytes = sent;
    direct->dispute.second.bytes = expected;
    direct_barrier(direct);
}

static NOINLINE void run_exchange(struct direct *direct, const struct call *call)
{
    const struct blocks *recv = call->recv;
    int64_t expected = blocks_bytes_at(recv, direct->rank);
    int64_t sent = blocks_are_in_place(call->send) ? expected : buffer_bytes(&call->send->first);
    int64_t longest = expected;
    if (blocks_are_regular(recv))
        direct->terms.bytes = expected;
    else
        longest = state_blocks(direct, recv->counts, recv->first.type->size);

    if (unlikely(sent != expected))
        dispute_with_self(direct, sent, expected);
    else if (longest > 0 && call->kind == CALL_ALLTOALL)
        direct_alltoall(direct, call->send, recv);
    else if (longest > 0)
        direct_allgather(direct, call->send, recv, longest);
    else if (!blocks_are_regular(recv))
        direct_barrier(direct); /* the others may have other counts */
}

static NOINLINE void run_reduce_scatter(struct direct *direct, const struct call *call)
{
    if (blocks_are_regular(call->recv))
        direct->terms.bytes = reduction_bytes(call->reduction);
    else
        state_blocks(direct, call->recv->counts, call->reduction->type->size);
    if (direct->terms.bytes > 0)
        direct_reduce_scatter(direct, call->reduction, call->recv);
}

/* Returns what is wrong apart from a dispute. */
static struct error *dispatch(struct direct *direct, const struct call *call)
{
    switch (call->kind) {
    case CALL_BARRIER:
        direct_barrier(direct);
        return NULL;
    case CALL_BCAST:
        direct->terms.bytes = buffer_bytes(&call->recv->first);
        if (direct->terms.bytes > 0)
            direct_bcast(direct, &call->recv->first, call->root);
        return NULL;
    case CALL_GATHER:
    case CALL_GATHERV:
        return plan_is_empty(call) ? NULL : direct_gather(direct, call->send, call->recv, call->root);
    case CALL_SCATTER:
    case CALL_SCATTERV:
        return plan_is_empty(call) ? NULL : direct_scatter(direct, call->send, call->recv, call->root);
    case CALL_REDUCE:
    case CALL_ALLREDUCE:
        direct->terms.bytes = reduction_bytes(call->reduction);
        if (direct->terms.bytes > 0)
            direct_reduce(direct, call->reduction, call->kind == CALL_REDUCE ? call->root : EVERYONE);
        return NULL;
    case CALL_REDUCE_SCATTER:
    case CALL_REDUCE_SCATTER_BLOCK:
        run_reduce_scatter(direct, call);
        return NULL;
    default:
        run_exchange(direct, call);
        return NULL;
    }
}

static ALWAYS_INLINE struct error *run(struct direct *direct, const struct call *call, int tag, int root)
{
    struct error *error = fate_check(direct->team, MPI_ANY_SOURCE);
    if (unlikely(error))
        return error;
    direct->root = root;
    direct->terms = (struct terms){0, root, tag, direct->rank};
    error = dispatch(direct, call);
    return unlikely(direct->is_disputed) ? error_first(report(direct), error) : error;
}

struct error *direct_run(struct direct *direct, const struct call *call, int tag)
{
    return run(direct, call, tag, call->root);
}

/* The others take a size of 0 for a dispute. */
static COLD struct error *run_without_data(struct direct *direct, const struct call *call, int tag, int root)
{
    struct error *doom = fate_check(direct->team, MPI_ANY_SOURCE);
    if (doom)
        return doom;
    direct->root = root;
    direct->terms = (struct terms){0, root, tag, direct->rank};
    if (call->kind == CALL_BCAST) {
        struct buffer nothing = buffer_of_bytes(NULL, 0);
        direct_bcast(direct, &nothing, call->root);
    } else if (call->kind == CALL_REDUCE && direct->size == 2) {
        struct reduction nothing = reduction_part(call->reduction, 0, 0);
        direct_reduce(direct, &nothing, call->root);
    } else {
        direct_barrier(direct); /* it meets the first round of a reduction, and so ends that */
    }
    return direct->is_disputed ? report(direct) : NULL;
}

struct error *direct_run_step(struct direct *direct, const struct call *step, int tag, int root,
                              struct error *earlier)
{
    return likely(!earlier) ? run(direct, step, tag, root)
                            : error_first(earlier, run_without_data(direct, step, tag, root));
}
