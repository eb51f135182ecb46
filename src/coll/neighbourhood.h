/* neighbourhood.h - one member's edges in a graph, in an order in which their transfers cannot jam.
 *
 * A schedule has only so many transfers under way, so in the program's order, members with many neighbours
 * could each wait for a transfer that the other has yet to start. Here all members go by the same key: how
 * far the edge leads round the team, and then which of the edges between its two ends it is. The unfinished
 * transfer with the lowest key has then been started at both ends.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* One end of an edge. */
struct neighbour {
    int member;
    int block; /* its position in the program's list of sources or destinations */
    bool is_destination;
    int distance, repetition; /* the key */
};

struct neighbourhood {
    struct neighbour *neighbours;
    int64_t count;
};

/* Members, among which MPI_PROC_NULL stands for a block that does not travel. */
struct neighbour_list {
    const int *members;
    int count;
};

/* How several edges between two members pair their blocks. */
enum pairing {
    PAIRING_IN_ORDER,
    PAIRING_OPPOSITE, /* of a grid: what is sent as block 2d arrives as block 2d + 1, and the reverse */
};

/* For member `rank` of `size`. */
struct neighbourhood neighbourhood_make(int rank, int size, struct neighbour_list sources,
                                        struct neighbour_list destinations, enum pairing pairing);
void neighbourhood_clear(struct neighbourhood *neighbourhood);
