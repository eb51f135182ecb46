#include "coll/algorithms/choice.h"

#include <stdbool.h>

/* About as many bytes as can be moved for the fixed cost of one more message. */
enum { MESSAGE_WORTH = 2 * KIB };

static bool is_power_of_two(int members)
{
    return (members & (members - 1)) == 0;
}

/* Whether a message to or from every member costs little beside the data. */
static bool fills_a_message_each(int members, int64_t bytes)
{
    return bytes / members >= 4 * MESSAGE_WORTH;
}

enum algorithm choose_bcast(int members, int64_t bytes)
{
    return members > 2 && bytes >= 32 * MESSAGE_WORTH ? ALGORITHM_SPLIT : ALGORITHM_TREE;
}

enum algorithm choose_allgather(int members, int64_t bytes)
{
    return members <= 3 || fills_a_message_each(members, bytes) ? ALGORITHM_RING : ALGORITHM_DOUBLING;
}

int64_t choose_allgather_passes(int members, int64_t bytes)
{
    int64_t limit = larger(SEGMENT_BYTES, (int64_t)members * 4 * MESSAGE_WORTH);
    return (bytes + limit - 1) / limit;
}

/* Halving moves the least data only when every seat holds one member. */
static enum algorithm choose_long_reduction(int members, int64_t bytes)
{
    return !is_power_of_two(members) && fills_a_message_each(members, bytes) ? ALGORITHM_SPLIT
                                                                             : ALGORITHM_HALVING;
}

enum algorithm choose_reduce(int members, int64_t bytes)
{
    return members > 2 && bytes >= 8 * MESSAGE_WORTH ? choose_long_reduction(members, bytes) : ALGORITHM_TREE;
}

enum algorithm choose_allreduce(int members, int64_t bytes)
{
    return members > 1 && bytes >= 8 * MESSAGE_WORTH ? choose_long_reduction(members, bytes)
                                                     : ALGORITHM_DOUBLING;
}

enum algorithm choose_reduce_scatter(int members, int64_t bytes)
{
    return members <= 4 || bytes / members >= MESSAGE_WORTH / 2 ? ALGORITHM_PAIRWISE : ALGORITHM_TREE;
}

enum algorithm choose_gather(int members, int64_t block_bytes)
{
    return members <= 4 || block_bytes >= MESSAGE_WORTH / 2 ? ALGORITHM_PAIRWISE : ALGORITHM_TREE;
}

enum algorithm choose_alltoall(int members, int64_t block_bytes)
{
    return members < 7 || block_bytes >= MESSAGE_WORTH / 8 ? ALGORITHM_PAIRWISE : ALGORITHM_DOUBLING;
}
