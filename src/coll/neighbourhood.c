#include "coll/neighbourhood.h"

#include <stdlib.h>

#include "base/memory.h"

/* At equal keys the receive comes first, so that a message to the member itself finds it posted. */
static int by_key(const void *left, const void *right)
{
    const struct neighbour *a = left;
    const struct neighbour *b = right;
    if (a->distance != b->distance)
        return a->distance - b->distance;
    if (a->repetition != b->repetition)
        return a->repetition - b->repetition;
    return a->is_destination - b->is_destination;
}

/* Takes ends of one direction whose `repetition` only orders them, and counts it from 0 for each member. */
static void count_repetitions(struct neighbour *ends, int64_t count)
{
    qsort(ends, count, sizeof *ends, by_key);
    for (int64_t i = 0; i < count; i++) {
        bool is_repeated = i > 0 && ends[i].member == ends[i - 1].member;
        ends[i].repetition = is_repeated ? ends[i - 1].repetition + 1 : 0;
    }
}

static int distance_between(int source, int destination, int size)
{
    return destination >= source ? destination - source : destination - source + size;
}

struct neighbourhood neighbourhood_make(int rank, int size, struct neighbour_list sources,
                                        struct neighbour_list destinations, enum pairing pairing)
{
    struct neighbour *ends = memory_zeroed((size_t)sources.count + destinations.count, sizeof *ends);
    int64_t count = 0;
    for (int block = 0; block < sources.count; block++) {
        int member = sources.members[block];
        int sent_as = pairing == PAIRING_OPPOSITE ? block ^ 1 : block;
        if (member != MPI_PROC_NULL)
            ends[count++] =
                (struct neighbour){member, block, false, distance_between(member, rank, size), sent_as};
    }
    int64_t incoming = count;
    for (int block = 0; block < destinations.count; block++) {
        int member = destinations.members[block];
        if (member != MPI_PROC_NULL)
            ends[count++] =
                (struct neighbour){member, block, true, distance_between(rank, member, size), block};
    }
    count_repetitions(ends, incoming);
    count_repetitions(ends + incoming, count - incoming);
    qsort(ends, count, sizeof *ends, by_key);
    return (struct neighbourhood){ends, count};
}

void neighbourhood_clear(struct neighbourhood *neighbourhood)
{
    free(neighbourhood->neighbours);
    *neighbourhood = (struct neighbourhood){0};
}
