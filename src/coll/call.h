/* call.h - one member's part in any collective operation, and running it. */
#pragma once

#include <stdint.h>

#include "coll/blocks.h"
#include "coll/coll.h"
#include "coll/neighbourhood.h"
#include "coll/reduction.h"

enum call_kind {
    CALL_BARRIER,
    CALL_BCAST,
    CALL_GATHER,
    CALL_GATHERV,
    CALL_SCATTER,
    CALL_SCATTERV,
    CALL_ALLGATHER,
    CALL_ALLGATHERV,
    CALL_ALLTOALL,
    CALL_ALLTOALLV,
    CALL_ALLTOALLW,
    CALL_REDUCE,
    CALL_ALLREDUCE,
    CALL_REDUCE_SCATTER,
    CALL_REDUCE_SCATTER_BLOCK,
    CALL_SCAN,
    CALL_EXSCAN,
    CALL_NEIGHBOR_ALLGATHER,
    CALL_NEIGHBOR_ALLGATHERV,
    CALL_NEIGHBOR_ALLTOALL,
    CALL_NEIGHBOR_ALLTOALLV,
    CALL_NEIGHBOR_ALLTOALLW,
};

enum { CALL_KINDS = CALL_NEIGHBOR_ALLTOALLW + 1 };

/* What a member has no use for may be NULL. A single buffer is the `first` of its blocks. */
struct call {
    enum call_kind kind;
    int root;
    const struct blocks *send;
    const struct blocks *recv; /* also a broadcast's data, and the counts of a reduce-scatter */
    const struct reduction *reduction;
    const struct neighbourhood *neighbourhood;
    bool suits_attendant; /* it calls no function of the program's, so the attendant may carry it on */
};

/* With `request` NULL, returns when the operation is done. Otherwise starts it, and keeps nothing of `call`
 * but the addresses of the data. */
struct error *coll_call(struct coll *coll, const struct call *call, struct request **request);

/* Makes a persistent request. The call takes its place in the team's order now, so members may start their
 * requests in any order. It communicates only once that order has wrapped: see kept_tags.h. */
struct error *coll_call_init(struct coll *coll, const struct call *call, struct request **request);
