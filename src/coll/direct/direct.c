#include "coll/direct/direct.h"

#include <inttypes.h>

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
    if (first.bytes == 0 || second.bytes == 0)
        return mismatch_explain(error_new(MPI_ERR_TRUNCATE, "the %s has failed at rank %d",
                                          tag_call_name(first.tag),
                                          first.bytes == 0 ? first.member : second.member));
    return mismatch_explain(
        error_new(MPI_ERR_TRUNCATE,
                  "ranks disagree on the size of the %s: rank %d has %" PRId64 " bytes, rank %d has %" PRId64,
                  tag_call_name(first.tag), first.member, first.bytes, second.member, second.bytes));
}

static COLD struct error *report(struct direct *direct)
{
    struct error *error = direct->failure ? direct->failure : explain_dispute(direct);
    direct->failure = NULL;
    direct->is_disputed = false;
    return error;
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

static struct error *run(struct direct *direct, const struct call *call, int tag)
{
    struct error *doom = fate_check(direct->team, MPI_ANY_SOURCE);
    if (unlikely(doom))
        return doom;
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

struct error *direct_run(struct direct *direct, const struct call *call, int tag)
{
    direct->root = call->root;
    return run(direct, call, tag);
}

/* The others take a size of 0 for a dispute, which ends a reduction after its first round. */
static COLD struct error *run_without_data(struct direct *direct, const struct call *call, int tag)
{
    struct error *doom = fate_check(direct->team, MPI_ANY_SOURCE);
    if (doom)
        return doom;
    struct buffer nothing = buffer_of_bytes(NULL, 0);
    direct->terms = (struct terms){0, tag, direct->rank};
    if (call->kind == CALL_BCAST)
        direct_bcast(direct, &nothing, call->root);
    else
        direct_barrier(direct);
    return direct->is_disputed ? report(direct) : NULL;
}

struct error *direct_run_step(struct direct *direct, const struct call *step, int tag, int root,
                              struct error *earlier)
{
    direct->root = root;
    return likely(!earlier) ? run(direct, step, tag)
                            : error_first(earlier, run_without_data(direct, step, tag));
}
