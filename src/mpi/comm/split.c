/* split.c - dividing a communicator by colour. The parts are disjoint, so they all get the same context. */
#include <stdlib.h>

#include "base/memory.h"
#include "coll/coll.h"
#include "mpi/comm/construct.h"
#include "mpi/comm/context.h"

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

static struct group *group_of_color(const struct group *whole, const struct choice *choices, int color,
                                    struct ranks *among)
{
    struct candidate *candidates = memory_zeroed(whole->ranks.size, sizeof *candidates);
    int count = 0;
    for (int rank = 0; rank < whole->ranks.size; rank++) {
        if (choices[rank].color != color)
            continue;
        if (!among || ranks_find(among, ranks_at(&whole->ranks, rank)) >= 0)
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
                                 struct ranks *among, struct group **part)
{
    struct choice *choices = memory_zeroed(whole->ranks.size, sizeof *choices);
    struct buffer sent = buffer_of_bytes(&mine, sizeof mine);
    struct buffer each = buffer_of_bytes(choices, sizeof *choices);
    struct error *error = coll_allgather(coll, &sent, &each);
    if (!error && mine.color != MPI_UNDEFINED) {
        struct group *group = group_of_color(whole, choices, mine.color, among);
        *part = group->ranks.size > 0 ? group : NULL;
    }
    free(choices);
    return error;
}

struct error *comm_split_among(struct comm *comm, int color, int key, struct ranks *among, struct comm **part)
{
    struct choice mine = {color, key};
    struct group *group = NULL;
    struct group *remote_group = NULL;
    uint64_t context = 0;
    struct error *error = context_agree(comm, &context);
    if (!error)
        error = gather_part(coll_local(comm->coll), comm->group, mine, among, &group);
    if (!error && comm_is_inter(comm))
        error = gather_part(comm->coll, comm->remote_group, mine, among, &remote_group);

    *part = NULL;
    if (group && (remote_group || !comm_is_inter(comm))) {
        *part = comm_new(comm, group, remote_group);
        comm_open(*part, context);
    } else if (group) {
        object_release(&group->object);
    }
    return error;
}

struct error *comm_split(struct comm *comm, int color, int key, struct comm **part)
{
    if (color < 0 && color != MPI_UNDEFINED)
        return error_new(MPI_ERR_ARG, "the color is %d, which is negative and not MPI_UNDEFINED", color);
    return comm_split_among(comm, color, key, NULL, part);
}
