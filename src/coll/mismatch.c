#include "coll/mismatch.h"

#include <inttypes.h>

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
