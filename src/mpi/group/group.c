#include "mpi/group/group.h"

#include <stdlib.h>

#include "base/memory.h"
#include "boot/boot.h"
#include "mpi/group/runs.h"

struct group group_empty = {.rank = MPI_UNDEFINED};

void group_setup(void)
{
    object_predefine(&group_empty.object, OBJECT_GROUP, HANDLE_GROUP_EMPTY);
}

static void destroy(struct object *object)
{
    struct group *group = CONTAINER_OF(object, struct group, object);
    if (group->session)
        object_release(group->session);
    ranks_clear(&group->ranks);
    free(group);
}

static int rank_of(struct group *group, int process)
{
    int position = ranks_find(&group->ranks, process);
    return position >= 0 ? position : MPI_UNDEFINED;
}

struct group *group_new(struct ranks *ranks)
{
    if (ranks->size == 0)
        return group_share(&group_empty);
    struct group *group = memory_zeroed(1, sizeof *group);
    object_init(&group->object, OBJECT_GROUP, destroy);
    group->ranks = *ranks;
    *ranks = (struct ranks){0};
    group->rank = rank_of(group, job.rank);
    return group;
}

struct group *group_in_session(struct group *group, struct object *session)
{
    if (session && !group->session && group != &group_empty) {
        object_retain(session);
        group->session = session;
    }
    return group;
}

struct group *group_share(struct group *group)
{
    object_retain(&group->object);
    return group;
}

struct group *group_lend(struct group *group)
{
    group->loans++;
    return group;
}

void group_free(struct group **group)
{
    struct group *freed = *group;
    *group = NULL;
    if (freed == &group_empty)
        return;
    if (--freed->loans == 0)
        object_unpublish(&freed->object);
    object_release(&freed->object);
}

static int count_common(struct group *first, struct group *second)
{
    struct ranks common = {0};
    runs_keep_common(&first->ranks, &second->ranks, &common);
    int count = common.size;
    ranks_clear(&common);
    return count;
}

bool group_contains(struct group *whole, struct group *part)
{
    return count_common(part, whole) == part->ranks.size;
}

bool group_overlaps(struct group *first, struct group *second)
{
    return count_common(first, second) > 0;
}

void group_get_size(struct group *group, int *size)
{
    *size = group->ranks.size;
}

void group_get_rank(struct group *group, int *rank)
{
    *rank = group->rank;
}

void group_compare(struct group *first, struct group *second, int *result)
{
    if (runs_are_equal(&first->ranks, &second->ranks))
        *result = MPI_IDENT;
    else if (first->ranks.size == second->ranks.size && group_contains(first, second))
        *result = MPI_SIMILAR;
    else
        *result = MPI_UNEQUAL;
}

struct error *group_check_rank(const struct group *group, int64_t rank)
{
    if (rank >= 0 && rank < group->ranks.size)
        return NULL;
    struct error *error =
        error_new(MPI_ERR_RANK, "there is no rank %lld in a group of %d", (long long)rank, group->ranks.size);
    return error_cause(error, "invalid-rank");
}

struct error *group_translate_ranks(struct group *from, int count, const int *ranks, struct group *to,
                                    int *translated)
{
    for (int i = 0; i < count; i++) {
        if (ranks[i] == MPI_PROC_NULL) {
            translated[i] = MPI_PROC_NULL;
            continue;
        }
        struct error *error = group_check_rank(from, ranks[i]);
        if (error)
            return error;
        translated[i] = rank_of(to, ranks_at(&from->ranks, ranks[i]));
    }
    return NULL;
}

void group_union(struct group *first, struct group *second, struct group **result)
{
    struct ranks members = {0};
    ranks_append_all(&members, &first->ranks);
    runs_keep_others(&second->ranks, &first->ranks, &members);
    *result = group_lend(group_in_session(group_new(&members), first->session ?: second->session));
}

void group_intersection(struct group *first, struct group *second, struct group **result)
{
    struct ranks members = {0};
    runs_keep_common(&first->ranks, &second->ranks, &members);
    *result = group_lend(group_in_session(group_new(&members), first->session));
}

void group_difference(struct group *first, struct group *second, struct group **result)
{
    struct ranks members = {0};
    runs_keep_others(&first->ranks, &second->ranks, &members);
    *result = group_lend(group_in_session(group_new(&members), first->session));
}
