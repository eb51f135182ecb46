#include "mpi/comm/context.h"

#include "coll/coll.h"
#include "msg/msg.h"
#include "transport/jobs.h"

bool context_is_leading(const struct comm *comm)
{
    return !comm_is_inter(comm) ||
           jobs_precedes(ranks_at(&comm->group->ranks, 0), ranks_at(&comm->remote_group->ranks, 0));
}

struct ranks context_list_members(const struct comm *comm)
{
    struct ranks members = {0};
    bool is_leading = context_is_leading(comm);
    ranks_append_all(&members, is_leading ? &comm->group->ranks : &comm->remote_group->ranks);
    if (comm_is_inter(comm))
        ranks_append_all(&members, is_leading ? &comm->remote_group->ranks : &comm->group->ranks);
    return members;
}

int context_plan(struct comm *comm, uint64_t *context, struct announcement plan[MOST_ANNOUNCEMENTS])
{
    if (!context_is_leading(comm)) {
        plan[0] = (struct announcement){comm->coll, 0};
        return 1;
    }
    bool is_chooser = comm->team.rank == 0;
    if (is_chooser)
        *context = team_new_context();
    plan[0] = (struct announcement){coll_local(comm->coll), 0};
    plan[1] = (struct announcement){comm->coll, is_chooser ? MPI_ROOT : MPI_PROC_NULL};
    return comm_is_inter(comm) ? 2 : 1;
}

struct error *context_agree(struct comm *comm, uint64_t *context)
{
    struct announcement plan[MOST_ANNOUNCEMENTS];
    int count = context_plan(comm, context, plan);
    struct buffer data = buffer_of_bytes(context, sizeof *context);
    struct error *error = NULL;
    for (int i = 0; i < count && !error; i++)
        error = coll_bcast(plan[i].coll, &data, plan[i].root);
    return error;
}

struct team context_side_channel(const struct comm *comm, enum channel channel)
{
    struct team team = comm->team;
    team.context += channel;
    return team;
}

static int rank_in_team(const struct team *team, const struct group *group, int rank)
{
    return ranks_find(team->targets, ranks_at(&group->ranks, rank));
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
        return error_as_echo(
            error_new((int)verdict->failure, "making the communicator has failed at rank %d", source));
    return error;
}

static int64_t bit_above(int rank)
{
    int64_t bit = 1;
    while (bit <= rank)
        bit *= 2;
    return bit;
}

int context_informant(int rank)
{
    return rank - (int)(bit_above(rank) / 2);
}

struct error *context_spread(const struct team *team, const struct group *group, int tag_heard, int tag_told,
                             uint64_t *context)
{
    int rank = group->rank;
    int informant = rank_in_team(team, group, context_informant(rank));
    struct verdict verdict = {.context = rank == 0 ? team_new_context() : 0};
    struct error *error =
        rank == 0 ? fate_check(team, team->rank) : hear_verdict(team, informant, tag_heard, &verdict);
    verdict.failure = error ? error->code : MPI_SUCCESS;
    struct buffer data = buffer_of_bytes(&verdict, sizeof verdict);
    for (int64_t bit = bit_above(rank); rank + bit < group->ranks.size; bit *= 2) {
        int child = rank_in_team(team, group, (int)(rank + bit));
        error = error_first(error, msg_send(team, child, tag_told, &data, SEND_STANDARD));
    }
    *context = verdict.context;
    return error;
}
