#include "mpi/recovery/vote.h"

#include <search.h>
#include <stdlib.h>

#include "base/memory.h"
#include "mpi/comm/context.h"
#include "mpi/recovery/courier.h"
#include "msg/bulletin.h"
#include "msg/sketch.h"
#include "transport/jobs.h"

enum { FAN_OUT = 4 };

/* Made when this process begins, or by a report that comes earlier. */
struct vote {
    struct subject subject; /* first, so that a vote is its own key */
    struct agreement agreement;
    struct outbox outbox;
    struct list link; /* in `running` */
    struct comm *comm;
    struct vote_outlet outlet;
    struct request request;
};

static void *votes; /* a tree of the unfinished ones */
static struct list running = {&running, &running};

static struct ranks *ranks_of_side(const struct comm *comm, int side)
{
    bool is_local = context_is_leading(comm) == (side == SIDE_LEADING);
    return is_local ? &comm->group->ranks : &comm->remote_group->ranks;
}

int vote_process_of(const struct comm *comm, int member)
{
    const struct ranks *leading = ranks_of_side(comm, SIDE_LEADING);
    if (member < leading->size)
        return ranks_at(leading, member);
    return ranks_at(ranks_of_side(comm, SIDE_FOLLOWING), member - leading->size);
}

static int member_count(const struct comm *comm)
{
    return comm_size(comm) + (comm_is_inter(comm) ? comm_target_count(comm) : 0);
}

static int member_of(const struct comm *comm, int process)
{
    struct ranks *leading = ranks_of_side(comm, SIDE_LEADING);
    int rank = ranks_find(leading, process);
    return rank >= 0 ? rank : leading->size + ranks_find(ranks_of_side(comm, SIDE_FOLLOWING), process);
}

static struct member_set first_failures(const struct comm *comm, int count)
{
    struct member_set failures = {0};
    for (int i = 0; i < count; i++)
        member_set_add(&failures, member_of(comm, ranks_at(&comm->fate.failed, i)));
    return failures;
}

/* A member of another job that has finalized is no failure, but it answers no more. If it had decided, all
 * hold that decision already. */
static struct member_set absentees(const struct comm *comm)
{
    struct member_set absent = first_failures(comm, comm->fate.failed.size);
    bool spans_jobs = jobs_any_is_foreign(comm->fate.local) ||
                      (comm->fate.remote && jobs_any_is_foreign(comm->fate.remote));
    for (int member = 0; spans_jobs && member < member_count(comm); member++)
        if (bulletin_is_dead(vote_process_of(comm, member)))
            member_set_add(&absent, member);
    return absent;
}

static int compare_subjects(const void *first, const void *second)
{
    const struct subject *one = first;
    const struct subject *other = second;
    if (one->context != other->context)
        return one->context < other->context ? -1 : 1;
    return (one->serial > other->serial) - (one->serial < other->serial);
}

/* Waiting for the news of the deaths lets the program acknowledge all that made its agreement fail. Waiting
 * for the outbox keeps the others from depending on its next call. */
static void finish_if_ready(struct vote *vote)
{
    struct agreement *agreement = &vote->agreement;
    if (!agreement->is_decided || vote->outbox.count > 0 ||
        !member_set_covers(&agreement->dead, &agreement->proposal.failed))
        return;
    const struct member_set *failed = &agreement->proposal.failed;
    for (int i = 0; i < failed->count; i++)
        fate_note_failure(&vote->comm->fate, vote_process_of(vote->comm, failed->members[i]));
    vote->request.error = vote->outlet.conclude(vote->comm, &agreement->proposal, &vote->outlet);
    tdelete(vote, &votes, compare_subjects);
    list_remove(&vote->link);
    list_remove(&vote->outbox.on_empty.link);
    agreement_clear(agreement);
    request_complete(&vote->request);
}

static void on_outbox_empty(struct task *task)
{
    finish_if_ready(CONTAINER_OF(task, struct vote, outbox.on_empty));
}

static void send_message(struct agreement *agreement, const struct agreement_message *message)
{
    struct vote *vote = CONTAINER_OF(agreement, struct vote, agreement);
    courier_send(vote->subject, vote_process_of(vote->comm, message->to), message, &vote->outbox);
}

static struct vote *find_vote(struct subject subject)
{
    struct vote **found = (struct vote **)tfind(&subject, &votes, compare_subjects);
    return found ? *found : NULL;
}

static struct vote *new_vote(struct subject subject)
{
    struct vote *vote = memory_zeroed(1, sizeof *vote);
    vote->subject = subject;
    agreement_init(&vote->agreement, send_message);
    vote->outbox.on_empty.run = on_outbox_empty;
    list_init(&vote->outbox.on_empty.link);
    memory_required(tsearch(vote, &votes, compare_subjects));
    return vote;
}

static void on_message(struct subject subject, int process, const struct agreement_message *message)
{
    struct vote *vote = find_vote(subject);
    if (!vote && agreement_is_early(message))
        vote = new_vote(subject);
    struct agreement_message answer;
    if (vote) {
        agreement_hear(&vote->agreement, message);
        finish_if_ready(vote);
    } else if (agreement_answer_late(message, &answer)) {
        courier_send(subject, process, &answer, NULL);
    }
}

static void on_deaths(struct task *task)
{
    (void)task;
    for (struct list *at = running.next, *next = NULL; at != &running; at = next) {
        next = at->next;
        struct vote *vote = CONTAINER_OF(at, struct vote, link);
        struct member_set dead = absentees(vote->comm);
        agreement_hear_deaths(&vote->agreement, &dead);
        member_set_clear(&dead);
        finish_if_ready(vote);
    }
}

/* Until a process first votes nobody needs its answers, and early reports wait like any other message. */
static void listen_once(void)
{
    static struct task mourning;
    if (mourning.run)
        return;
    mourning.run = on_deaths;
    list_init(&mourning.link);
    bulletin_on_death(&mourning);
    courier_serve(on_message);
}

/* Any member may be the one that holds things up: a neighbour in the tree passes messages on from within
 * whatever call it waits in. */
static void describe(struct request *request, struct wait *wait)
{
    const struct vote *vote = CONTAINER_OF(request, struct vote, request);
    const struct comm *comm = vote->comm;
    wait_set_collective(wait, vote->outlet.call, (uint32_t)vote->subject.serial, NO_ROOT);
    struct team local = comm->team;
    local.targets = &comm->group->ranks;
    team_describe(&local, MPI_ANY_SOURCE, MPI_ANY_TAG, wait);
    if (comm_is_inter(comm))
        team_describe(&comm->team, MPI_ANY_SOURCE, MPI_ANY_TAG, wait);
}

static void destroy(struct request *request)
{
    sketch_background_operations--;
    free(CONTAINER_OF(request, struct vote, request));
}

static const struct request_type VOTE = {.describe = describe, .destroy = destroy};

static void contribute(struct vote *vote, int flag)
{
    struct comm *comm = vote->comm;
    struct tally contribution = {
        .has_contributors = true,
        .flags = {~0, ~0},
        .context = team_new_context(),
        .failed = absentees(comm),
        .acknowledged = first_failures(comm, comm->fate.acknowledged),
    };
    contribution.flags[context_is_leading(comm) ? SIDE_LEADING : SIDE_FOLLOWING] = flag;
    struct agreement_tree tree = {
        .size = member_count(comm),
        .fan_out = FAN_OUT,
        .self = member_of(comm, ranks_at(&comm->group->ranks, comm->team.rank)),
    };
    agreement_begin(&vote->agreement, tree, &contribution);
    tally_clear(&contribution);
}

struct request *vote_start(struct comm *comm, struct subject subject, int flag, struct vote_outlet outlet)
{
    listen_once();
    struct vote *vote = find_vote(subject);
    if (!vote)
        vote = new_vote(subject);
    vote->comm = comm;
    vote->outlet = outlet;
    request_init(&vote->request, &VOTE, &comm->object);
    sketch_background_operations++;
    list_append(&running, &vote->link);
    contribute(vote, flag);
    finish_if_ready(vote);
    return &vote->request;
}
