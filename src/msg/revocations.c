#include "msg/revocations.h"

#include <search.h>
#include <stdlib.h>

#include "base/memory.h"
#include "boot/boot.h"
#include "msg/fate.h"
#include "msg/peer.h"
#include "msg/team.h"
#include "transport/jobs.h"

/* As the first member of a revocation that is known to be of this process's own part of a split. */
enum { WHICHEVER_PART = -1 };

static void *heard;

static int compare(const void *left, const void *right)
{
    const struct news *a = left;
    const struct news *b = right;
    if (a->context != b->context)
        return a->context < b->context ? -1 : 1;
    return a->process - b->process;
}

bool revocations_include(struct news revocation)
{
    struct news noted = {.process = WHICHEVER_PART, .context = revocation.context};
    return tfind(&revocation, &heard, compare) || tfind(&noted, &heard, compare);
}

void revocations_add(struct news revocation)
{
    if (revocations_include(revocation))
        return;
    struct news *kept = memory_alloc(sizeof *kept);
    *kept = revocation;
    memory_required(tsearch(kept, &heard, compare));
}

static struct news of_own_part(uint64_t context)
{
    return (struct news){NEWS_REVOCATION, WHICHEVER_PART, 0, context - context % CONTEXTS_PER_COMM};
}

void revocations_add_own(uint64_t context)
{
    revocations_add(of_own_part(context));
}

bool revocations_include_own(uint64_t context)
{
    return revocations_include(of_own_part(context));
}

static void tell_each(const struct ranks *members, uint64_t context, bool only_foreign)
{
    struct note note = {{.kind = PACKET_REVOKE}, (int64_t)context};
    for (int i = 0; members && i < members->size; i++) {
        int process = ranks_at(members, i);
        if (only_foreign ? jobs_is_foreign(process) : process != job.rank)
            peer_send_note(peer_of_process(process), note);
    }
}

void revocations_announce(struct news revocation, const struct ranks *local, const struct ranks *remote)
{
    revocations_add(revocation);
    bool has_agent = boot_spread_news(&revocation);
    if (has_agent && jobs_process_count() == job.size)
        return;
    /* Without an agent a death ends the job, so this rank is sure to get through its own job's list. */
    tell_each(local, revocation.context, has_agent);
    tell_each(remote, revocation.context, has_agent);
}

void revocations_on_note(const struct note *note)
{
    revocations_add_own((uint64_t)note->amount);
    fate_review_soon();
}

void revocations_teardown(void)
{
    tdestroy(heard, free);
    heard = NULL;
}
