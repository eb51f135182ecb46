#include "mpi/group/runs.h"

#include <limits.h>
#include <stdlib.h>

#include "base/numbers.h"

enum { RUNS_WORTH_SKIPPING = 16 };

static int last_of(const struct rank_run *run)
{
    return run->first + (run->count - 1) * run->stride;
}

/* How many of position, position + step, ... lie in the run that holds the first. */
static int steps_within(const struct rank_run *run, int position, int step)
{
    int room = step > 0 ? run->position + run->count - 1 - position : position - run->position;
    return room / abs(step) + 1;
}

/* At least so many of process, process + stride, ... are members, given that the first is, at `position`. */
static int stretch_inside(const struct ranks *set, int position, int stride)
{
    const struct rank_run *run = ranks_run_at(set, position);
    return stride % run->stride == 0 ? steps_within(run, position, stride / run->stride) : 1;
}

/* At least so many of process, process + stride, ... are not members, given that the first is not. */
static int stretch_outside(const struct ranks *set, int process, int stride)
{
    if (set->run_count > RUNS_WORTH_SKIPPING)
        return 1;
    int64_t direction = stride > 0 ? 1 : -1;
    int64_t steps = INT_MAX;
    for (int i = 0; i < set->run_count; i++) {
        int64_t to_first = direction * (set->runs[i].first - process);
        int64_t to_last = direction * (last_of(&set->runs[i]) - process);
        bool is_behind = to_first < 0 && to_last < 0;
        if (!is_behind)
            steps = smaller(steps, larger(smaller(to_first, to_last) / abs(stride), 1));
    }
    return (int)steps;
}

static void filter(const struct ranks *from, struct ranks *set, bool keeps_members, struct ranks *result)
{
    for (int i = 0; i < from->run_count; i++) {
        const struct rank_run *run = &from->runs[i];
        for (int done = 0; done < run->count;) {
            int process = run->first + done * run->stride;
            int position = ranks_find(set, process);
            bool is_member = position >= 0;
            int stretch = is_member ? stretch_inside(set, position, run->stride)
                                    : stretch_outside(set, process, run->stride);
            int count = (int)smaller(stretch, run->count - done);
            if (is_member == keeps_members)
                ranks_append_run(result, process, run->stride, count);
            done += count;
        }
    }
}

void runs_keep_common(const struct ranks *from, struct ranks *other, struct ranks *result)
{
    filter(from, other, true, result);
}

void runs_keep_others(const struct ranks *from, struct ranks *other, struct ranks *result)
{
    filter(from, other, false, result);
}

void runs_pick(const struct ranks *from, const struct ranks *positions, struct ranks *result)
{
    for (int i = 0; i < positions->run_count; i++) {
        const struct rank_run *wanted = &positions->runs[i];
        for (int done = 0; done < wanted->count;) {
            int position = wanted->first + done * wanted->stride;
            const struct rank_run *run = ranks_run_at(from, position);
            int count = (int)smaller(steps_within(run, position, wanted->stride), wanted->count - done);
            int stride = count > 1 ? run->stride * wanted->stride : 1;
            ranks_append_run(result, ranks_at(from, position), stride, count);
            done += count;
        }
    }
}

bool runs_are_equal(const struct ranks *first, const struct ranks *second)
{
    if (first->size != second->size)
        return false;
    for (int position = 0; position < first->size;) {
        const struct rank_run *one = ranks_run_at(first, position);
        const struct rank_run *other = ranks_run_at(second, position);
        int count = (int)smaller(steps_within(one, position, 1), steps_within(other, position, 1));
        if (ranks_at(first, position) != ranks_at(second, position))
            return false;
        if (count > 1 && one->stride != other->stride)
            return false;
        position += count;
    }
    return true;
}
