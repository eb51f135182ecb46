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

/* What a member of the group passes on. One that has failed says so, since those below it may need nothing of
 * the rank that died and would wait for ever. */
struct verdict {
    uint64_t context;
    int64_t failure; /* an error code */
};

static struct error *hear_verdict(const struct team *team, int source, int tag, struct verdict *verdict)
{
    struct buffer data = buffer_of_bytes(verdict, sizeof *verdict);
    struct error *error = msg_recv(team, source, tag, &data, NULL);
    if (!error && verdict->failure)
        return error_new((int)verdict->failure, "making the communicator has failed at rank %d", source);
    return error;
}

/* The context goes down a binomial tree, in which a rank's parent is the rank less its highest bit. Messages
 * are addressed by rank in `comm`, so those of successive groups with one tag cannot be mixed up. */
static struct error *spread_context(struct comm *comm, const struct group *group, int tag, uint64_t *context)
{
    struct team team = context_side_channel(comm, CHANNEL_SUBGROUP);
    int rank = group->rank;
    int64_t bit = 1;
    while (bit <= rank)
        bit *= 2;

    struct verdict verdict = {.context = rank == 0 ? team_new_context() : 0};
    struct error *error = rank == 0
                              ? fate_check(&team, team.rank)
                              : hear_verdict(&team, rank_in_comm(comm, group, rank - bit / 2), tag, &verdict);
    verdict.failure = error ? error->code : MPI_SUCCESS;
    struct buffer data = buffer_of_bytes(&verdict, sizeof verdict);
    for (; rank + bit < group->ranks.size; bit *= 2) {
        int child = rank_in_comm(comm, group, rank + bit);
        error = error_first(error, msg_send(&team, child, tag, &data, SEND_STANDARD));
    }
    *context = verdict.context;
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
