/* choice.h - which algorithm a schedule uses. The arguments are what all members agree on. */
#pragma once

#include <stdint.h>

#include "base/numbers.h"

/* Data that needs scratch is worked through in segments of about this size. */
enum { SEGMENT_BYTES = 4 * MIB };

enum algorithm {
    ALGORITHM_TREE,     /* along coll/tree.h, from or to the root */
    ALGORITHM_DOUBLING, /* partners twice as far apart in each round */
    ALGORITHM_HALVING,  /* likewise, each keeping half of the data, and back again */
    ALGORITHM_SPLIT,    /* each member takes care of one block of the data */
    ALGORITHM_RING,
    ALGORITHM_PAIRWISE, /* each block goes straight to where it is needed */
};

/* By the size of the whole data. */
enum algorithm choose_bcast(int members, int64_t bytes);
enum algorithm choose_allgather(int members, int64_t bytes);
enum algorithm choose_reduce(int members, int64_t bytes);
enum algorithm choose_allreduce(int members, int64_t bytes);
enum algorithm choose_reduce_scatter(int members, int64_t bytes);

/* In how many parts to do an allgather that needs a packed copy of its data. */
int64_t choose_allgather_passes(int members, int64_t bytes);

/* By the size of one block. A scatter chooses as a gather does. */
enum algorithm choose_gather(int members, int64_t block_bytes);
enum algorithm choose_alltoall(int members, int64_t block_bytes);
