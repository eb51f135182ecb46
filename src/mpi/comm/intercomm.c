/* intercomm.c - joining two groups in an intercommunicator, and merging one into a single group. */
#include <stdlib.h>

#include "base/memory.h"
#include "coll/coll.h"
#include "mpi/comm/construct.h"
#include "mpi/comm/context.h"
#include "msg/msg.h"

/* What a leader tells the other leader, and then its own group, ahead of a group's runs. */
struct introduction {
    uint64_t context;
    int run_count;
    int failure; /* the leader's error code, so that its group does not wait for more */
};

static struct error *swap(const struct team *team, int other, int tag, struct buffer mine,
                          struct buffer theirs)
{
    struct request *receive = msg_irecv(team, other, tag, &theirs);
    struct error *error = msg_send(team, other, tag, &mine, SEND_STANDARD);
    return error_first(error, request_finish(receive, NULL));
}

static struct buffer buffer_of_runs(const struct rank_run *runs, int count)
{
    return buffer_of_bytes(runs, count * (int64_t)sizeof *runs);
}

static struct error *check_remote_leader(struct comm *local, struct comm *peer, int remote_leader)
{
    if (!peer)
        return error_new(MPI_ERR_COMM, "the local leader's peer communicator is null or invalid");
    if (remote_leader < 0 || remote_leader >= comm_target_count(peer))
        return error_new(MPI_ERR_RANK, "the remote leader is not one of the peer communicator's %d ranks",
                         comm_target_count(peer));
    if (ranks_find(&local->group->ranks, ranks_at(peer->team.targets, remote_leader)) >= 0)
        return error_new(MPI_ERR_RANK, "the remote leader, rank %d, belongs to the local group",
                         remote_leader);
    return NULL;
}

/* Each leader offers a context, and both keep the lower. */
static struct error *meet_remote_leader(struct comm *local, struct comm *peer, int remote_leader, int tag,
                                        struct introduction *theirs, struct rank_run **runs)
{
    struct error *error = check_remote_leader(local, peer, remote_leader);
    if (error)
        return error;
    struct team team = context_side_channel(peer, CHANNEL_LEADERS);
    const struct ranks *members = &local->group->ranks;
    struct introduction mine = {.context = team_new_context(), .run_count = members->run_count};
    error = swap(&team, remote_leader, tag, buffer_of_bytes(&mine, sizeof mine),
                 buffer_of_bytes(theirs, sizeof *theirs));
    if (error)
        return error;
    if (mine.context < theirs->context)
        theirs->context = mine.context;
    *runs = memory_zeroed(theirs->run_count, sizeof **runs);
    return swap(&team, remote_leader, tag, buffer_of_runs(members->runs, mine.run_count),
                buffer_of_runs(*runs, theirs->run_count));
}

static struct error *tell_local_group(struct comm *local, int leader, struct introduction *theirs,
                                      struct rank_run **runs)
{
    struct buffer data = buffer_of_bytes(theirs, sizeof *theirs);
    struct error *error = coll_bcast(local->coll, &data, leader);
    if (error)
        return error;
    if (theirs->failure)
        return error_new(theirs->failure, "the local leader, rank %d, could not reach the other group",
                         leader);
    if (!*runs)
        *runs = memory_zeroed(theirs->run_count, sizeof **runs);
    data = buffer_of_runs(*runs, theirs->run_count);
    return coll_bcast(local->coll, &data, leader);
}

static struct error *join(struct comm *local, const struct introduction *theirs, const struct rank_run *runs,
                          struct comm **inter)
{
    struct ranks members = {0};
    for (int i = 0; i < theirs->run_count; i++)
        ranks_append_run(&members, runs[i].first, runs[i].stride, runs[i].count);
    struct group *remote_group = group_new(&members);
    if (group_overlaps(local->group, remote_group)) {
        object_release(&remote_group->object);
        return error_new(MPI_ERR_COMM, "the two groups have a process in common");
    }
    *inter = comm_new(local, group_share(local->group), remote_group);
    comm_open(*inter, theirs->context);
    return NULL;
}

struct error *intercomm_create(struct comm *local, int local_leader, struct comm *peer, int remote_leader,
                               int tag, struct comm **inter)
{
    struct error *error = error_first(comm_check_intra(local), group_check_rank(local->group, local_leader));
    if (error)
        return error;

    struct introduction theirs = {0};
    struct rank_run *runs = NULL;
    if (local->team.rank == local_leader)
        error = meet_remote_leader(local, peer, remote_leader, tag, &theirs, &runs);
    theirs.failure = error ? error->code : MPI_SUCCESS;
    struct error *outcome = tell_local_group(local, local_leader, &theirs, &runs);
    if (!outcome)
        outcome = join(local, &theirs, runs, inter);
    free(runs);
    return error_first(error, outcome);
}

/* Each group's rank 0 tells the other group, the leading one first. */
static struct error *swap_flags(struct comm *inter, bool mine, bool *theirs)
{
    struct buffer sent = buffer_of_bytes(&mine, sizeof mine);
    struct buffer received = buffer_of_bytes(theirs, sizeof *theirs);
    int as_sender = inter->team.rank == 0 ? MPI_ROOT : MPI_PROC_NULL;
    if (context_is_leading(inter)) {
        struct error *error = coll_bcast(inter->coll, &sent, as_sender);
        return error ? error : coll_bcast(inter->coll, &received, 0);
    }
    struct error *error = coll_bcast(inter->coll, &received, 0);
    return error ? error : coll_bcast(inter->coll, &sent, as_sender);
}

struct error *intercomm_merge(struct comm *inter, bool is_high, struct comm **merged)
{
    uint64_t context = 0;
    bool is_remote_high = false;
    struct error *error = comm_check_inter(inter);
    if (!error)
        error = context_agree(inter, &context);
    if (!error)
        error = swap_flags(inter, is_high, &is_remote_high);
    if (error)
        return error;

    bool is_first = is_high == is_remote_high ? context_is_leading(inter) : is_remote_high;
    struct ranks members = {0};
    ranks_append_all(&members, is_first ? &inter->group->ranks : &inter->remote_group->ranks);
    ranks_append_all(&members, is_first ? &inter->remote_group->ranks : &inter->group->ranks);
    *merged = comm_new(inter, group_new(&members), NULL);
    comm_open(*merged, context);
    return NULL;
}
