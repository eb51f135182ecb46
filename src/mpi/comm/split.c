/* split.c - dividing a communicator by colour. The parts are disjoint, so they all get the same context. */
#include <stdlib.h>

#include "base/memory.h"
#include "boot/boot.h"
#include "coll/coll.h"
#include "mpi/comm/construct.h"
#include "mpi/comm/context.h"
#include "mpi/info/info.h"

/* What a member tells the others. */
struct choice {
    int color, key;
};

struct candidate {
    int key, rank;
};

static int by_key_then_rank(const void *left, const void *right)
{
    const struct candidate *a = left;
    const struct candidate *b = right;
    return a->key != b->key ? (a->key > b->key) - (a->key < b->key) : a->rank - b->rank;
}

static struct group *group_of_color(const struct group *whole, const struct choice *choices, int color)
{
    struct candidate *candidates = memory_zeroed(whole->ranks.size, sizeof *candidates);
    int count = 0;
    for (int rank = 0; rank < whole->ranks.size; rank++) {
        if (choices[rank].color == color)
            candidates[count++] = (struct candidate){choices[rank].key, rank};
    }
    qsort(candidates, count, sizeof *candidates, by_key_then_rank);

    struct ranks members = {0};
    for (int i = 0; i < count; i++)
        ranks_append(&members, ranks_at(&whole->ranks, candidates[i].rank));
    free(candidates);
    return group_new(&members);
}

/* Collects the choices of `whole` over `coll`. Those of this process's colour are `part`, if there are any.
 */
static struct error *gather_part(struct coll *coll, const struct group *whole, struct choice mine,
                                 struct group **part)
{
    struct choice *choices = memory_zeroed(whole->ranks.size, sizeof *choices);
    struct buffer sent = buffer_of_bytes(&mine, sizeof mine);
    struct buffer each = buffer_of_bytes(choices, sizeof *choices);
    struct error *error = coll_allgather(coll, &sent, &each);
    if (!error && mine.color != MPI_UNDEFINED) {
        struct group *group = group_of_color(whole, choices, mine.color);
        *part = group->ranks.size > 0 ? group : NULL;
    }
    free(choices);
    return error;
}

struct error *comm_split(struct comm *comm, int color, int key, struct comm **part)
{
    if (color < 0 && color != MPI_UNDEFINED)
        return error_new(MPI_ERR_ARG, "the color is %d, which is negative and not MPI_UNDEFINED", color);

    struct choice mine = {color, key};
    struct group *group = NULL;
    struct group *remote_group = NULL;
    uint64_t context = 0;
    struct error *error = context_agree(comm, &context);
    if (!error)
        error = gather_part(coll_local(comm->coll), comm->group, mine, &group);
    if (!error && comm_is_inter(comm))
        error = gather_part(comm->coll, comm->remote_group, mine, &remote_group);

    *part = NULL;
    if (group && (remote_group || !comm_is_inter(comm))) {
        *part = comm_new(comm, group, remote_group);
        comm_open(*part, context);
    } else if (group) {
        object_release(&group->object);
    }
    return error;
}

/* The node is the only resource that is known. For any other the standard's answer is MPI_COMM_NULL. */
static bool asks_for_node(int type, const struct info *info)
{
    if (type == MPI_COMM_TYPE_HW_GUIDED || type == MPI_COMM_TYPE_RESOURCE_GUIDED)
        return info_says(info, "mpi_hw_resource_type", "mpi_shared_memory");
    return type == MPI_COMM_TYPE_SHARED;
}

/* The place of the node's first member among all. Unlike a process number, it means the same in every job. */
static int color_of_node(const struct comm *comm)
{
    struct ranks members = context_list_members(comm);
    int color = -1;
    for (int i = 0; color < 0; i++)
        color = ranks_find(&members, ranks_at(&job.neighbours, i));
    ranks_clear(&members);
    return color;
}

struct error *comm_split_type(struct comm *comm, int type, int key, struct info *info, struct comm **part)
{
    int color = asks_for_node(type, info) ? color_of_node(comm) : MPI_UNDEFINED;
    struct error *error = comm_split(comm, color, key, part);
    if (!error && *part)
        comm_set_info(*part, info);
    return error;
}
