/* intercomm.c - joining two groups in an intercommunicator, and merging one into a single group. */
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "coll/coll.h"
#include "mpi/comm/acquaint.h"
#include "mpi/comm/construct.h"
#include "mpi/comm/context.h"
#include "msg/msg.h"
#include "transport/jobs.h"

/* What a leader tells the other leader, and then its own group. */
struct introduction {
    uint64_t context;
    uint64_t job_key;
    int run_count; /* of the group; they follow, unless more than one job is involved */
    bool spans_jobs;
    bool has_failed; /* the leader has, and its error follows instead */
};

/* The leaders of MPI_Intercomm_create talk over their peer communicator. */
struct peer_parley {
    struct parley parley;
    struct team team;
    int remote_leader, tag;
};

static struct buffer buffer_of_runs(const struct rank_run *runs, int count)
{
    return buffer_of_bytes(runs, count * (int64_t)sizeof *runs);
}

/* Each leader offers a context, and both keep the lower. */
static struct error *meet_remote_leader(struct parley *parley, struct introduction *theirs,
                                        struct rank_run **runs)
{
    const struct ranks *members = &parley->local->group->ranks;
    struct introduction mine;
    memset(&mine, 0, sizeof mine); /* its padding may go to another job */
    mine.context = team_new_context();
    mine.job_key = job.key;
    mine.run_count = members->run_count;
    mine.spans_jobs = jobs_any_is_foreign(members);
    struct error *error =
        parley->swap(parley, buffer_of_bytes(&mine, sizeof mine), buffer_of_bytes(theirs, sizeof *theirs));
    if (error)
        return error;
    if (mine.context < theirs->context)
        theirs->context = mine.context;
    theirs->spans_jobs |= mine.spans_jobs || theirs->job_key != job.key;
    if (theirs->spans_jobs)
        return NULL;
    *runs = memory_zeroed(theirs->run_count, sizeof **runs);
    return parley->swap(parley, buffer_of_runs(members->runs, mine.run_count),
                        buffer_of_runs(*runs, theirs->run_count));
}

static struct error *tell_local_group(struct parley *parley, const struct error *failure,
                                      struct introduction *theirs, struct rank_run **runs)
{
    theirs->has_failed = failure != NULL;
    struct buffer data = buffer_of_bytes(theirs, sizeof *theirs);
    struct error *error = coll_bcast(parley->local->coll, &data, parley->leader);
    if (error)
        return error;
    if (theirs->has_failed)
        return parley_spread_failure(parley->local, parley->leader, failure);
    if (theirs->spans_jobs)
        return NULL;
    if (!*runs)
        *runs = memory_zeroed(theirs->run_count, sizeof **runs);
    data = buffer_of_runs(*runs, theirs->run_count);
    return coll_bcast(parley->local->coll, &data, parley->leader);
}

static struct error *join(struct comm *local, uint64_t context, struct ranks *remote, struct comm **inter)
{
    struct group *remote_group = group_new(remote);
    if (group_overlaps(local->group, remote_group)) {
        object_release(&remote_group->object);
        return error_new(MPI_ERR_COMM, "the two groups have a process in common");
    }
    *inter = comm_new(local, group_share(local->group), remote_group);
    comm_open(*inter, context);
    return NULL;
}

struct error *intercomm_bridge(struct parley *parley, struct error *failure, struct comm **inter)
{
    struct introduction theirs = {0};
    struct rank_run *runs = NULL;
    bool talks = parley_is_leader(parley) && !failure;
    if (talks)
        failure = meet_remote_leader(parley, &theirs, &runs);
    struct error *error = tell_local_group(parley, failure, &theirs, &runs);
    struct ranks remote = {0};
    if (talks && !failure && theirs.spans_jobs) {
        /* The other leader counts on more talk, and hears of a death in this group then. */
        error_free(error);
        error = NULL;
    }
    if (!error && theirs.spans_jobs)
        error = acquaint_groups(parley, &remote);
    for (int i = 0; !error && runs && i < theirs.run_count; i++)
        ranks_append_run(&remote, runs[i].first, runs[i].stride, runs[i].count);
    if (!error)
        error = join(parley->local, theirs.context, &remote, inter);
    ranks_clear(&remote);
    free(runs);
    return error_first(failure, error);
}

static struct error *swap(struct parley *parley, struct buffer mine, struct buffer theirs)
{
    struct peer_parley *talk = CONTAINER_OF(parley, struct peer_parley, parley);
    struct request *receive = msg_irecv(&talk->team, talk->remote_leader, talk->tag, &theirs);
    struct error *error = msg_send(&talk->team, talk->remote_leader, talk->tag, &mine, SEND_STANDARD);
    return error_first(error, request_finish(receive, NULL));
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

struct error *intercomm_create(struct comm *local, int local_leader, struct comm *peer, int remote_leader,
                               int tag, struct comm **inter)
{
    struct error *error = error_first(comm_check_intra(local), group_check_rank(local->group, local_leader));
    if (error)
        return error;
    struct peer_parley talk = {{local, local_leader, swap}, .remote_leader = remote_leader, .tag = tag};
    if (parley_is_leader(&talk.parley)) {
        error = check_remote_leader(local, peer, remote_leader);
        if (!error)
            talk.team = context_side_channel(peer, CHANNEL_LEADERS);
    }
    return intercomm_bridge(&talk.parley, error, inter);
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
