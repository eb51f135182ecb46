#include "coll/tag.h"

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
    };
    return names[tag & TAG_KIND_MASK];
}
