/* create.c - a communicator for a group that the program has made. */
#include "mpi/comm/construct.h"
#include "mpi/comm/context.h"
#include "msg/msg.h"

static struct error *check_subset(struct comm *comm, struct group *group)
{
    if (group_contains(comm->group, group))
        return NULL;
    return error_new(MPI_ERR_GROUP, "the group of %d has a process that is not among the communicator's %d",
                     group->ranks.size, comm_size(comm));
}

static struct comm *open_part(struct comm *comm, struct group *group, uint64_t context)
{
    struct comm *part = comm_new(comm, group_share(group), NULL);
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

static int rank_in_comm(struct comm *comm, const struct group *group, int rank)
{
    return ranks_find(&comm->group->ranks, ranks_at(&group->ranks, rank));
}

/* The context goes down a binomial tree, in which a rank's parent is the rank less its highest bit. Messages
 * are addressed by rank in `comm`, so those of successive groups with one tag cannot be mixed up. */
static struct error *spread_context(struct comm *comm, const struct group *group, int tag, uint64_t *context)
{
    struct team team = context_side_channel(comm);
    struct buffer data = buffer_of_bytes(context, sizeof *context);
    int rank = group->rank;
    int64_t bit = 1;
    while (bit <= rank)
        bit *= 2;

    struct error *error = NULL;
    if (rank == 0)
        *context = team_new_context();
    else
        error = msg_recv(&team, rank_in_comm(comm, group, rank - bit / 2), tag, &data, NULL);
    for (; !error && rank + bit < group->ranks.size; bit *= 2)
        error = msg_send(&team, rank_in_comm(comm, group, rank + bit), tag, &data, SEND_STANDARD);
    return error;
}

struct error *comm_create_group(struct comm *comm, struct group *group, int tag, struct comm **part)
{
    *part = NULL;
    struct error *error = error_first(comm_check_intra(comm), check_subset(comm, group));
    if (error || group->rank == MPI_UNDEFINED)
        return error;
    uint64_t context = 0;
    error = spread_context(comm, group, tag, &context);
    if (!error)
        *part = open_part(comm, group, context);
    return error;
}
