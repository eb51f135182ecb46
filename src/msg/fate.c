#include "msg/fate.h"

#include <search.h>

#include "base/memory.h"
#include "base/numbers.h"
#include "boot/boot.h"
#include "msg/arrival.h"
#include "msg/bulletin.h"
#include "msg/revocations.h"
#include "msg/withdrawal.h"
#include "transport/jobs.h"

bool fate_is_clouded;

static struct list open_fates = {&open_fates, &open_fates};
static void *search_tree; /* of the same */

static int by_context(const void *left, const void *right)
{
    uint64_t a = ((const struct fate *)left)->context / CONTEXTS_PER_COMM;
    uint64_t b = ((const struct fate *)right)->context / CONTEXTS_PER_COMM;
    return (a > b) - (a < b);
}

struct fate *fate_find(uint64_t context)
{
    struct fate **found = tfind(&(struct fate){.context = context}, &search_tree, by_context);
    return found ? *found : NULL;
}

static bool includes(const struct fate *fate, int process)
{
    return ranks_find(fate->local, process) >= 0 || (fate->remote && ranks_find(fate->remote, process) >= 0);
}

bool fate_another_includes(const struct fate *fate, int process)
{
    for (struct list *at = open_fates.next; at != &open_fates; at = at->next)
        if (at != &fate->link && includes(CONTAINER_OF(at, struct fate, link), process))
            return true;
    return false;
}

/* A foreign process if there is no other. Those have the higher numbers. */
static int first_of_this_job(const struct ranks *members)
{
    int position = 0;
    while (position < members->size - 1 && jobs_is_foreign(ranks_at(members, position)))
        position++;
    return ranks_at(members, position);
}

int fate_first_member(const struct fate *fate)
{
    int first = first_of_this_job(fate->local);
    return fate->remote ? (int)smaller(first, first_of_this_job(fate->remote)) : first;
}

static struct news revocation_of(const struct fate *fate)
{
    return (struct news){
        .kind = NEWS_REVOCATION, .process = fate_first_member(fate), .context = fate->context};
}

static void note_deaths(struct fate *fate, int first_new)
{
    for (int i = first_new; i < bulletin_dead.size; i++) {
        int process = ranks_at(&bulletin_dead, i);
        if (includes(fate, process))
            ranks_append(&fate->failed, process);
    }
    if (fate->failed.size > 0)
        fate_is_clouded = true;
}

static void review(struct task *task)
{
    (void)task;
    fate_review(bulletin_dead.size);
}

void fate_review_soon(void)
{
    static struct task task = {{&task.link, &task.link}, review};
    progress_defer(&task);
}

void fate_note_failure(struct fate *fate, int process)
{
    if (ranks_find(&fate->failed, process) >= 0)
        return;
    ranks_append(&fate->failed, process);
    fate_review_soon();
}

static void note_desertion(struct fate *fate)
{
    if (!fate->remote || fate->is_deserted)
        return;
    for (int i = 0; i < fate->remote->size; i++)
        if (!jobs_is_foreign(ranks_at(fate->remote, i)) || !bulletin_is_dead(ranks_at(fate->remote, i)))
            return;
    fate->is_deserted = true;
    fate_is_clouded = true;
}

static void note_revocation(struct fate *fate)
{
    if (fate->is_revoked || !revocations_include(revocation_of(fate)))
        return;
    fate->is_revoked = true;
    fate_is_clouded = true;
    revocations_add_own(fate->context);
    arrival_discard_revoked();
}

void fate_open(struct fate *fate, uint64_t context, struct ranks *local, struct ranks *remote)
{
    *fate = (struct fate){.context = context, .local = local, .remote = remote};
    list_append(&open_fates, &fate->link);
    memory_required(tsearch(fate, &search_tree, by_context));
    note_deaths(fate, 0);
    note_desertion(fate);
    note_revocation(fate);
}

void fate_close(struct fate *fate)
{
    list_remove(&fate->link);
    if (fate_find(fate->context) == fate)
        tdelete(fate, &search_tree, by_context);
    ranks_clear(&fate->failed);
}

void fate_review(int first_new_death)
{
    fate_is_clouded |= bulletin_dead.size > 0;
    for (struct list *at = open_fates.next; at != &open_fates; at = at->next) {
        note_deaths(CONTAINER_OF(at, struct fate, link), first_new_death);
        note_desertion(CONTAINER_OF(at, struct fate, link));
        note_revocation(CONTAINER_OF(at, struct fate, link));
    }
    withdrawal_review_all();
    receive_review();
    board_wake(job.slot); /* for other threads */
}

void fate_revoke(struct fate *fate)
{
    if (fate->is_revoked)
        return;
    revocations_announce(revocation_of(fate), fate->local, fate->remote);
    fate_review(bulletin_dead.size);
}

void fate_acknowledge(struct fate *fate, int count)
{
    fate->acknowledged = (int)clamp(count, fate->acknowledged, fate->failed.size);
    receive_review();
}

/* The dead process that is in the way of traffic with `process`, or -1. */
static int find_obstacle(const struct fate *fate, uint64_t context, int process)
{
    if (process != MPI_ANY_SOURCE && bulletin_is_dead(process))
        return process;
    if (!fate)
        return -1;
    uint64_t channel = context - fate->context;
    if (fate->failed.size > 0 && (channel == CHANNEL_WITHIN_GROUP || channel == CHANNEL_BETWEEN_GROUPS))
        return ranks_at(&fate->failed, 0);
    for (int i = fate->acknowledged; process == MPI_ANY_SOURCE && i < fate->failed.size; i++) {
        int dead = ranks_at(&fate->failed, i);
        if (!fate->remote || ranks_find(fate->remote, dead) >= 0)
            return dead;
    }
    return fate->is_deserted && process == MPI_ANY_SOURCE ? ranks_at(fate->remote, 0) : -1;
}

bool fate_has_revoked(uint64_t context)
{
    const struct fate *fate = fate_find(context);
    return fate && fate->is_revoked;
}

struct error *fate_process_error(uint64_t context, int process)
{
    const struct fate *fate = fate_find(context);
    if (fate && fate->is_revoked) {
        struct error *error = error_new(MPIX_ERR_REVOKED, "the communicator has been revoked");
        return error_cure(error, "make a new one with MPIX_Comm_shrink");
    }
    int dead = find_obstacle(fate, context, process);
    return dead < 0 ? NULL : bulletin_death_error(dead);
}

struct error *fate_error(uint64_t context, const struct ranks *targets, int rank)
{
    return fate_process_error(context, rank == MPI_ANY_SOURCE ? rank : ranks_at(targets, rank));
}
