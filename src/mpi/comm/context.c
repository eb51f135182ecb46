#include "mpi/comm/context.h"

#include "coll/coll.h"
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
