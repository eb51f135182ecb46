#include "coll/direct/direct.h"

#include <inttypes.h>

#include "coll/direct/round.h"
#include "coll/mismatch.h"
#include "coll/tag.h"

static COLD struct error *report(struct direct *direct)
{
    struct terms first = direct->dispute.first;
    struct terms second = direct->dispute.second;
    first.member = direct->members[first.member].rank_in_team;
    second.member = direct->members[second.member].rank_in_team;
    direct->is_disputed = false;
    if (first.tag != second.tag) {
        struct error *error = error_new(MPI_ERR_OTHER,
                                        "ranks are in different collectives: rank %d in %s (call %d on the "
                                        "communicator), rank %d in %s (call %d)",
                                        first.member, tag_call_name(first.tag), tag_sequence(first.tag),
                                        second.member, tag_call_name(second.tag), tag_sequence(second.tag));
        error_cure(error,
                   "have all ranks make the same collective calls in the same order, with equal sizes");
        return error_cause(error, "collective-mismatch");
    }
    if (first.member == second.member)
        return mismatch_with_self(first.bytes, second.bytes);
    if (first.bytes == 0 || second.bytes == 0)
        return mismatch_explain(error_new(MPI_ERR_TRUNCATE, "the %s has failed at rank %d",
                                          tag_call_name(first.tag),
                                          first.bytes == 0 ? first.member : second.member));
    return mismatch_explain(
        error_new(MPI_ERR_TRUNCATE,
                  "ranks disagree on the size of the %s: rank %d has %" PRId64 " bytes, rank %d has %" PRId64,
                  tag_call_name(first.tag), first.member, first.bytes, second.member, second.bytes));
}

static void run_exchange(struct direct *direct, const struct call *call)
{
    int64_t bytes = buffer_bytes(&call->recv->first);
    int64_t sent = blocks_are_in_place(call->send) ? bytes : buffer_bytes(&call->send->first);
    direct->terms.bytes = bytes;
    if (unlikely(sent != bytes)) {
        direct->is_disputed = true;
        direct->dispute = (struct dispute){{sent, direct->terms.tag, direct->rank}, direct->terms};
        direct_barrier(direct); /* the others' first round is a meeting too, at which they hear of it */
    } else if (bytes > 0 && call->kind == CALL_ALLGATHER) {
        direct_allgather(direct, call->send, call->recv);
    } else if (bytes > 0) {
        direct_alltoall(direct, call->send, call->recv);
    }
}

struct error *direct_run(struct direct *direct, const struct call *call, int tag)
{
    direct->terms = (struct terms){0, tag, direct->rank};
    if (call->reduction) {
        direct->terms.bytes = reduction_bytes(call->reduction);
        if (direct->terms.bytes > 0)
            direct_reduce(direct, call->reduction, call->kind == CALL_REDUCE ? call->root : EVERYONE);
    } else if (call->kind == CALL_BARRIER) {
        direct_barrier(direct);
    } else if (call->kind == CALL_BCAST) {
        direct->terms.bytes = buffer_bytes(&call->recv->first);
        if (direct->terms.bytes > 0)
            direct_bcast(direct, &call->recv->first, call->root);
    } else {
        run_exchange(direct, call);
    }
    return unlikely(direct->is_disputed) ? report(direct) : NULL;
}

/* The others take a size of 0 for a dispute, which ends a reduction after its first round. */
COLD void direct_run_after_failure(struct direct *direct, const struct call *call, int tag)
{
    struct buffer nothing = buffer_of_bytes(NULL, 0);
    direct->terms = (struct terms){0, tag, direct->rank};
    if (call->kind == CALL_BCAST)
        direct_bcast(direct, &nothing, call->root);
    else
        direct_barrier(direct);
    direct->is_disputed = false;
}
