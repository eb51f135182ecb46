/* create.c - a communicator for a group that the program has made. */
#include "mpi/comm/construct.h"
#include "mpi/comm/context.h"

static struct error *check_subset(struct comm *comm, struct group *group)
{
    if (group_contains(comm->group, group))
        return NULL;
    return error_new(MPI_ERR_GROUP, "the group of %d has a process that is not among the communicator's %d",
                     group->ranks.size, comm_size(comm));
}

static struct comm *open_part(struct comm *comm, struct group *group, uint64_t context)
{
    /* A copy of the group, since it takes on the parent's session. */
    struct ranks members = {0};
    ranks_append_all(&members, &group->ranks);
    struct comm *part = comm_new(comm, group_new(&members), NULL);
    comm_open(part, context);
    return part;
}

/* A process with a bad group takes part all the same, so that the others do not wait for it. */
struct error *comm_create(struct comm *comm, struct group *group, struct comm **part)
{
    struct error *refusal = check_subset(comm, group);
    bool is_member = !refusal && group->rank != MPI_UNDEFINED;
    if (comm_is_inter(comm))
        return error_first(refusal, comm_split(comm, is_member ? 0 : MPI_UNDEFINED, group->rank, part));

    uint64_t context = 0;
    struct error *error = error_first(refusal, context_agree(comm, &context));
    *part = is_member && !error ? open_part(comm, group, context) : NULL;
    return error;
}

struct error *comm_create_group(struct comm *comm, struct group *group, int tag, struct comm **part)
{
    *part = NULL;
    struct error *error = error_first(comm_check_intra(comm), check_subset(comm, group));
    if (error || group->rank == MPI_UNDEFINED)
        return error;
    uint64_t context = 0;
    /* Addressed by rank in `comm`, the messages of successive groups with one tag cannot be mixed up. */
    struct team team = context_side_channel(comm, CHANNEL_SUBGROUP);
    error = context_spread(&team, group, tag, tag, &context);
    if (!error)
        *part = open_part(comm, group, context);
    return error;
}
