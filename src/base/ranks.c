#include "base/ranks.h"

#include <stdbool.h>
#include <stdlib.h>

#include "base/memory.h"

enum { RUNS_WORTH_SCANNING = 16 };

/* A run of one has no stride yet: it takes whichever stride leads to the next. */
static bool extend(struct rank_run *run, int first, int stride, int count)
{
    int step = run->count == 1 ? first - run->first : run->stride;
    if (first != run->first + (int64_t)run->count * step || (count > 1 && stride != step))
        return false;
    run->stride = step;
    run->count += count;
    return true;
}

void ranks_append_run(struct ranks *ranks, int first, int stride, int count)
{
    if (count == 0)
        return;
    if (ranks->run_count == 0 || !extend(&ranks->runs[ranks->run_count - 1], first, stride, count)) {
        if (ranks->run_count == ranks->run_capacity) {
            ranks->run_capacity = 2 * ranks->run_capacity + 1;
            ranks->runs = memory_resize(ranks->runs, ranks->run_capacity, sizeof *ranks->runs);
        }
        ranks->runs[ranks->run_count++] =
            (struct rank_run){ranks->size, first, count > 1 ? stride : 1, count};
    }
    ranks->size += count;
    free(ranks->inverse);
    ranks->inverse = NULL;
}

void ranks_append(struct ranks *ranks, int process)
{
    ranks_append_run(ranks, process, 1, 1);
}

void ranks_append_all(struct ranks *ranks, const struct ranks *more)
{
    for (int i = 0; i < more->run_count; i++)
        ranks_append_run(ranks, more->runs[i].first, more->runs[i].stride, more->runs[i].count);
}

void ranks_clear(struct ranks *ranks)
{
    free(ranks->runs);
    free(ranks->inverse);
    *ranks = (struct ranks){0};
}

NOINLINE const struct rank_run *ranks_run_at(const struct ranks *ranks, int position)
{
    int low = 0;
    int high = ranks->run_count - 1;
    while (low < high) {
        int middle = low + (high - low + 1) / 2;
        if (ranks->runs[middle].position <= position)
            low = middle;
        else
            high = middle - 1;
    }
    return &ranks->runs[low];
}

/* An entry of the inverse has the process in its upper half and the position in its lower. */
static int by_process(const void *left, const void *right)
{
    uint64_t a = *(const uint64_t *)left >> 32;
    uint64_t b = *(const uint64_t *)right >> 32;
    return (a > b) - (a < b);
}

static int find_in_inverse(struct ranks *ranks, int process)
{
    if (!ranks->inverse) {
        ranks->inverse = memory_zeroed(ranks->size, sizeof *ranks->inverse);
        for (int position = 0; position < ranks->size; position++)
            ranks->inverse[position] = (uint64_t)ranks_at(ranks, position) << 32 | (uint32_t)position;
        qsort(ranks->inverse, ranks->size, sizeof *ranks->inverse, by_process);
    }
    uint64_t key = (uint64_t)process << 32;
    const uint64_t *entry = bsearch(&key, ranks->inverse, ranks->size, sizeof key, by_process);
    return entry ? (int)(uint32_t)*entry : -1;
}

int ranks_find(struct ranks *ranks, int process)
{
    if (ranks->run_count > RUNS_WORTH_SCANNING)
        return find_in_inverse(ranks, process);
    for (int i = 0; i < ranks->run_count; i++) {
        const struct rank_run *run = &ranks->runs[i];
        int distance = process - run->first;
        int steps = distance / run->stride;
        if (distance % run->stride == 0 && steps >= 0 && steps < run->count)
            return run->position + steps;
    }
    return -1;
}
