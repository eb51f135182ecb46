/* agree.c - the uses of a vote: agreeing on a flag, confirming a collective, and shrinking a communicator. */
#include "mpi/comm/context.h"
#include "mpi/recovery/recovery.h"
#include "mpi/recovery/vote.h"
#include "msg/bulletin.h"

static struct subject next_vote(struct comm *comm)
{
    return (struct subject){comm->team.context, comm->votes_begun++};
}

/* These are numbered apart, since a member that skips one must still meet the others in the next vote. */
static struct subject next_confirmation(struct comm *comm)
{
    const uint64_t first_serial = UINT64_C(1) << 63;
    return (struct subject){comm->team.context, first_serial + comm->confirmations_begun++};
}

static struct error *wait_or_hand_over(struct request *vote, struct request **request)
{
    if (!request)
        return request_finish(vote, NULL);
    *request = vote;
    return NULL;
}

static struct error *conclude_agree(struct comm *comm, const struct tally *decision,
                                    const struct vote_outlet *outlet)
{
    /* Each group of an intercommunicator learns what the other said. */
    int side = comm_is_inter(comm) && context_is_leading(comm) ? SIDE_FOLLOWING : SIDE_LEADING;
    *(int *)outlet->place = decision->flags[side];
    for (int i = 0; i < decision->failed.count; i++) {
        int member = decision->failed.members[i];
        if (!member_set_has(&decision->acknowledged, member))
            return bulletin_death_error(vote_process_of(comm, member));
    }
    return NULL;
}

struct error *recovery_agree(struct comm *comm, int *flag, struct request **request)
{
    struct vote_outlet outlet = {.call = "MPIX_Comm_agree", .conclude = conclude_agree, .place = flag};
    return wait_or_hand_over(vote_start(comm, next_vote(comm), *flag, outlet), request);
}

struct error *recovery_confirm(struct comm *comm, int *flag)
{
    struct vote_outlet outlet = {.call = "confirmation", .conclude = conclude_agree, .place = flag};
    return request_finish(vote_start(comm, next_confirmation(comm), *flag, outlet), NULL);
}

static struct error *conclude_nothing(struct comm *comm, const struct tally *decision,
                                      const struct vote_outlet *outlet)
{
    (void)comm;
    (void)decision;
    (void)outlet;
    return NULL;
}

/* The vote may never end. It hears of deaths through a copy, so that the program can free the original. */
void recovery_refuse(struct comm *comm)
{
    struct comm *copy = comm_new(comm, group_share(comm->group), NULL);
    comm_open(copy, team_new_context());
    struct vote_outlet outlet = {.call = "confirmation", .conclude = conclude_nothing};
    request_free(vote_start(copy, next_confirmation(comm), 0, outlet));
    object_release(&copy->object);
}

static struct group *survivors_of(const struct group *group, int first_member,
                                  const struct member_set *failed)
{
    struct ranks survivors = {0};
    for (int rank = 0; rank < group->ranks.size; rank++) {
        if (!member_set_has(failed, first_member + rank))
            ranks_append(&survivors, ranks_at(&group->ranks, rank));
    }
    return group_new(&survivors);
}

static struct comm *comm_of_survivors(struct comm *comm, const struct tally *decision)
{
    bool is_leading = context_is_leading(comm);
    struct group *remote = NULL;
    if (comm_is_inter(comm)) {
        remote = survivors_of(comm->remote_group, is_leading ? comm_size(comm) : 0, &decision->failed);
        if (remote->ranks.size == 0) {
            object_release(&remote->object);
            return NULL;
        }
    }
    struct group *local =
        survivors_of(comm->group, is_leading ? 0 : comm_target_count(comm), &decision->failed);
    struct comm *shrunk = comm_new(comm, local, remote);
    comm_open(shrunk, decision->context);
    return shrunk;
}

static struct error *conclude_shrink(struct comm *comm, const struct tally *decision,
                                     const struct vote_outlet *outlet)
{
    outlet->store_comm(outlet->place, comm_of_survivors(comm, decision));
    return NULL;
}

struct error *recovery_shrink(struct comm *comm, void *place, void (*store)(void *place, struct comm *comm),
                              struct request **request)
{
    struct vote_outlet outlet = {"MPIX_Comm_shrink", conclude_shrink, place, store};
    return wait_or_hand_over(vote_start(comm, next_vote(comm), 0, outlet), request);
}
