/* ranks.h - a sequence of distinct process numbers, stored as strided runs.
 *
 * A process's number is its rank in MPI_COMM_WORLD. The world, a block of it or every k-th rank is one run
 * at any size. A zeroed `struct ranks` is an empty sequence.
 */
#pragma once

#include <stdint.h>

#include "base/compiler.h"

struct rank_run {
    int position; /* of `first` in the sequence */
    int first, stride, count;
};

struct ranks {
    int size;
    int run_count, run_capacity;
    struct rank_run *runs;
    uint64_t *inverse; /* made by ranks_find() once there are many runs */
};

/* Appends first, first + stride, ...; the stride may be negative. */
void ranks_append_run(struct ranks *ranks, int first, int stride, int count);
void ranks_append(struct ranks *ranks, int process);
void ranks_append_all(struct ranks *ranks, const struct ranks *more);

/* Frees what the sequence holds, and leaves it empty. */
void ranks_clear(struct ranks *ranks);

/* The run that holds a position. Logarithmic in the number of runs. */
const struct rank_run *ranks_run_at(const struct ranks *ranks, int position);

static inline int ranks_at(const struct ranks *ranks, int position)
{
    const struct rank_run *run = likely(ranks->run_count == 1) ? ranks->runs : ranks_run_at(ranks, position);
    return run->first + (position - run->position) * run->stride;
}

/* The position of a process, or -1. */
int ranks_find(struct ranks *ranks, int process);
