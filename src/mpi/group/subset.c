/* subset.c - groups made by naming ranks of another, one by one or in ranges. */
#include <limits.h>
#include <stdlib.h>

#include "base/memory.h"
#include "mpi/group/group.h"
#include "mpi/group/runs.h"

enum sense { INCLUDE, EXCLUDE };

/* The ranks that a call has named so far. */
struct selection {
    struct group *group;
    struct ranks named;
    unsigned char *seen; /* a bit per rank; NULL when the call names one rank or range, which cannot repeat */
    struct error *error;
};

static struct selection selection_start(struct group *group, int count)
{
    struct selection selection = {.group = group};
    if (count > 1)
        selection.seen = memory_zeroed(group->ranks.size / CHAR_BIT + 1, 1);
    return selection;
}

static struct error *mark_seen(unsigned char *seen, int first, int stride, int count)
{
    for (int i = 0; i < count; i++) {
        int rank = first + i * stride;
        unsigned bit = 1U << (rank % CHAR_BIT);
        if (seen[rank / CHAR_BIT] & bit)
            return error_new(MPI_ERR_RANK, "rank %d is named twice", rank);
        seen[rank / CHAR_BIT] |= bit;
    }
    return NULL;
}

static struct error *selection_add(struct selection *selection, int first, int last, int stride)
{
    int64_t distance = (int64_t)last - first;
    if (stride == 0 || distance * stride < 0)
        return error_new(MPI_ERR_ARG, "a stride of %d does not lead from rank %d to rank %d", stride, first,
                         last);

    /* `last` is only a bound: it may lie outside the group if the stride steps over it. */
    int64_t steps = distance / stride;
    struct error *error = group_check_rank(selection->group, first);
    if (!error)
        error = group_check_rank(selection->group, first + steps * stride);
    if (!error && selection->seen)
        error = mark_seen(selection->seen, first, stride, (int)steps + 1);
    if (!error)
        ranks_append_run(&selection->named, first, stride, (int)steps + 1);
    return error;
}

static struct group *subset(struct group *group, const struct ranks *named, enum sense sense)
{
    struct ranks picked = {0};
    runs_pick(&group->ranks, named, &picked);
    if (sense == INCLUDE)
        return group_in_session(group_new(&picked), group->session);

    struct ranks others = {0};
    runs_keep_others(&group->ranks, &picked, &others);
    ranks_clear(&picked);
    return group_in_session(group_new(&others), group->session);
}

static struct error *selection_finish(struct selection *selection, enum sense sense, struct group **result)
{
    if (!selection->error)
        *result = group_lend(subset(selection->group, &selection->named, sense));
    ranks_clear(&selection->named);
    free(selection->seen);
    return selection->error;
}

static struct error *select_ranks(struct group *group, int count, const int *ranks, enum sense sense,
                                  struct group **result)
{
    struct selection selection = selection_start(group, count);
    for (int i = 0; i < count && !selection.error; i++)
        selection.error = selection_add(&selection, ranks[i], ranks[i], 1);
    return selection_finish(&selection, sense, result);
}

static struct error *select_ranges(struct group *group, int count, int ranges[][3], enum sense sense,
                                   struct group **result)
{
    struct selection selection = selection_start(group, count);
    for (int i = 0; i < count && !selection.error; i++)
        selection.error = selection_add(&selection, ranges[i][0], ranges[i][1], ranges[i][2]);
    return selection_finish(&selection, sense, result);
}

struct error *group_include(struct group *group, int count, const int *ranks, struct group **result)
{
    return select_ranks(group, count, ranks, INCLUDE, result);
}

struct error *group_exclude(struct group *group, int count, const int *ranks, struct group **result)
{
    return select_ranks(group, count, ranks, EXCLUDE, result);
}

struct error *group_include_ranges(struct group *group, int count, int ranges[][3], struct group **result)
{
    return select_ranges(group, count, ranges, INCLUDE, result);
}

struct error *group_exclude_ranges(struct group *group, int count, int ranges[][3], struct group **result)
{
    return select_ranges(group, count, ranges, EXCLUDE, result);
}
