/* choice.h - which algorithm a schedule uses: the cheapest by cost.h, of those whose scratch is in bounds.
 *
 * A choice reads only what all members agree on: its arguments, and a view's size and members per link.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/numbers.h"
#include "coll/schedule.h"

/* Data that needs scratch is worked through in segments of about this size. */
enum { SEGMENT_BYTES = 4 * MIB };

/* For scratch that holds something of every member's. It grows so that those pieces stay worth a message. */
static inline int64_t scratch_limit(int members)
{
    return larger(SEGMENT_BYTES, (int64_t)members * 8 * KIB);
}

/* In how many parts of at most `limit` some data has to be taken. */
static inline int64_t parts_for(int64_t amount, int64_t limit)
{
    return (amount + limit - 1) / limit;
}

enum algorithm {
    ALGORITHM_TREE,     /* along coll/tree.h, from or to the root */
    ALGORITHM_DOUBLING, /* partners twice as far apart in each round */
    ALGORITHM_HALVING,  /* likewise, each keeping half of the data */
    ALGORITHM_SPLIT,    /* each member takes care of one block of the data */
    ALGORITHM_RING,
    ALGORITHM_PAIRWISE, /* each block goes straight to where it is needed */
};

/* By the size of the whole data. */
enum algorithm choose_bcast(const struct view *view, int64_t bytes);
enum algorithm choose_allgather(const struct view *view, int64_t bytes, bool are_blocks_adjacent);

/* By that size, and by the number of elements that make it up. */
enum algorithm choose_reduce(const struct view *view, int64_t bytes, int64_t count);
enum algorithm choose_allreduce(const struct view *view, int64_t bytes, int64_t count);
enum algorithm choose_reduce_scatter(const struct view *view, int64_t bytes, int64_t count);

/* For a reduce-scatter between nodes, which comes one segment at a time: whether halving beats an allreduce.
 */
bool choose_to_halve_segments(const struct view *leaders, int64_t bytes);

/* By the size of one block. A scatter chooses as a gather does. */
enum algorithm choose_gather(const struct view *view, int64_t block_bytes);

/* Whether blocks should cross the network in bundles, by way of the leaders. */
bool choose_to_bundle(int64_t block_bytes);

/* The radix for Bruck's algorithm. From the number of members on, that is a pairwise exchange. */
int64_t choose_alltoall_radix(const struct view *view, int64_t block_bytes);
