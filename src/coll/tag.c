#include "coll/tag.h"

#include <stdio.h>

const char *tag_call_name(int tag)
{
    static const char *const names[] = {
        [CALL_BARRIER] = "barrier",
        [CALL_BCAST] = "bcast",
        [CALL_GATHER] = "gather",
        [CALL_GATHERV] = "gatherv",
        [CALL_SCATTER] = "scatter",
        [CALL_SCATTERV] = "scatterv",
        [CALL_ALLGATHER] = "allgather",
        [CALL_ALLGATHERV] = "allgatherv",
        [CALL_ALLTOALL] = "alltoall",
        [CALL_ALLTOALLV] = "alltoallv",
        [CALL_ALLTOALLW] = "alltoallw",
        [CALL_REDUCE] = "reduce",
        [CALL_ALLREDUCE] = "allreduce",
        [CALL_REDUCE_SCATTER] = "reduce_scatter",
        [CALL_REDUCE_SCATTER_BLOCK] = "reduce_scatter_block",
        [CALL_SCAN] = "scan",
        [CALL_EXSCAN] = "exscan",
        [CALL_NEIGHBOR_ALLGATHER] = "neighbor_allgather",
        [CALL_NEIGHBOR_ALLGATHERV] = "neighbor_allgatherv",
        [CALL_NEIGHBOR_ALLTOALL] = "neighbor_alltoall",
        [CALL_NEIGHBOR_ALLTOALLV] = "neighbor_alltoallv",
        [CALL_NEIGHBOR_ALLTOALLW] = "neighbor_alltoallw",
        [TAG_SETUP] = "setup",
    };
    return names[tag & TAG_KIND_MASK];
}

struct function_name tag_function_name(int tag)
{
    struct function_name name;
    const char *call = tag_call_name(tag);
    if (tag & TAG_NONBLOCKING)
        snprintf(name.text, sizeof name.text, "MPI_I%s", call);
    else
        snprintf(name.text, sizeof name.text, "MPI_%c%s%s", call[0] - 'a' + 'A', call + 1,
                 tag & TAG_PERSISTENT ? "_init" : "");
    return name;
}

bool tag_has_common_root(int tag)
{
    switch (tag & TAG_KIND_MASK) {
    case CALL_BCAST:
    case CALL_GATHER:
    case CALL_GATHERV:
    case CALL_SCATTER:
    case CALL_SCATTERV:
    case CALL_REDUCE:
        return !(tag & TAG_INTER);
    default:
        return false;
    }
}

/* A blocking call's own name says more, for it may be MPI_Comm_split or MPI_Finalize. */
void tag_describe(int tag, int root, struct wait *wait)
{
    struct function_name name = tag_function_name(tag);
    wait_set_collective(wait, tag_is_deferred(tag) ? name.text : NULL, tag_sequence(tag),
                        tag_has_common_root(tag) ? root : NO_ROOT);
}
