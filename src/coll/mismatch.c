#include "coll/mismatch.h"

#include <inttypes.h>

#include "coll/tag.h"
#include "msg/arrival.h"

struct error *mismatch_explain(struct error *error)
{
    error_cause(error, "message-truncated");
    return error_cure(error, "make count times datatype size the same where data is sent and received");
}

struct error *mismatch_with_self(int64_t sent, int64_t expected)
{
    return mismatch_explain(error_new(
        MPI_ERR_TRUNCATE, "a rank sends itself %" PRId64 " bytes but expects %" PRId64, sent, expected));
}

struct error *mismatch_of_sizes(int tag, int first_rank, int64_t first_bytes, int second_rank,
                                int64_t second_bytes)
{
    return mismatch_explain(
        error_new(MPI_ERR_TRUNCATE,
                  "ranks disagree on the size of the %s: rank %d has %" PRId64 " bytes, rank %d has %" PRId64,
                  tag_call_name(tag), first_rank, first_bytes, second_rank, second_bytes));
}

struct error *mismatch_of_known_roots(int tag, int first_rank, int first_root, int second_rank,
                                      int second_root)
{
    struct error *error = error_new(
        MPI_ERR_OTHER,
        "ranks disagree on the root of %s (call %d on the communicator): rank %d has root %d, "
        "rank %d has root %d",
        tag_function_name(tag).text, tag_sequence(tag), first_rank, first_root, second_rank, second_root);
    error_cure(error, "have all ranks pass the same root");
    return error_cause(error, "collective-mismatch");
}

struct error *mismatch_of_calls(int first_rank, int first_tag, int second_rank, int second_tag)
{
    struct error *error =
        error_new(MPI_ERR_OTHER,
                  "ranks are in different collectives: rank %d in %s (call %d on the "
                  "communicator), rank %d in %s (call %d)",
                  first_rank, tag_function_name(first_tag).text, tag_sequence(first_tag), second_rank,
                  tag_function_name(second_tag).text, tag_sequence(second_tag));
    error_cure(error,
               "have all ranks make the same collective calls in the same order; MPI_Finalize counts as "
               "a barrier, and making a communicator as a broadcast");
    return error_cause(error, "collective-mismatch");
}

struct error *mismatch_find_other_call(const struct team *team, int tag)
{
    int place = tag & ~TAG_KIND_MASK;
    for (int kind = 0; kind < CALL_KINDS; kind++) {
        int other = place | kind;
        const struct arrival *arrival =
            other == tag ? NULL : arrival_find((struct envelope){team->context, MPI_ANY_SOURCE, other});
        if (arrival)
            return mismatch_of_calls(team->rank, tag, arrival->entry.envelope.source, other);
    }
    return NULL;
}

struct error *mismatch_of_roots(int rank, int tag, int root, int sender)
{
    struct error *error =
        error_new(MPI_ERR_OTHER,
                  "ranks disagree on the root or the size of %s (call %d on the communicator): rank %d has "
                  "root %d, and so expects nothing more from rank %d, which has sent it data",
                  tag_function_name(tag).text, tag_sequence(tag), rank, root, sender);
    error_cure(error, "have all ranks pass the same root, and as many bytes as the root does");
    return error_cause(error, "collective-mismatch");
}
