#include "msg/foreign/ties.h"

#include "msg/outgoing.h"
#include "msg/progress.h"
#include "msg/sketch.h"
#include "msg/team.h"
#include "transport/net/links.h"

struct settling {
    struct condition condition;
    const struct ranks *members;
    int settled_count; /* of them, from the first */
    bool is_for_context;
    uint64_t context;
};

int ties_admit(struct other_job *other, int rank, const void *address, int address_bytes)
{
    int process = other->first + rank;
    peer_make_room();
    if (links_introduce(process, address, address_bytes))
        ranks_append(&other->met, process);
    return process;
}

void ties_bind(const struct ranks *members)
{
    if (!jobs_any_is_foreign(members))
        return;
    for (int i = 0; i < members->size; i++) {
        struct peer *peer = peer_peek(ranks_at(members, i));
        if (peer)
            peer->is_released = false;
    }
}

void ties_release(int process)
{
    peer_of_process(process)->is_released = true;
}

void ties_on_note(struct peer *peer, const struct note *note)
{
    if (note->head.kind == PACKET_CALL)
        peer_send_note(peer, (struct note){.head.kind = PACKET_ECHO});
    else
        peer->echoes_due--;
}

/* NULL unless the process is foreign, and something may be on its way there that matters. */
static struct peer *find_partner(int process)
{
    struct peer *peer = jobs_is_foreign(process) ? peer_peek(process) : NULL;
    return peer && !peer->is_dead && !peer->is_released ? peer : NULL;
}

static bool concerns(void *settling_in_hand, uint64_t context, int process)
{
    const struct settling *settling = settling_in_hand;
    if (settling->is_for_context)
        return context - settling->context < CONTEXTS_PER_COMM;
    return find_partner(process);
}

static bool sends_have_ended(struct condition *condition)
{
    return outgoing_find_unfinished(concerns, CONTAINER_OF(condition, struct settling, condition)) < 0;
}

static void describe_sends(struct condition *condition, struct wait *wait)
{
    int process = outgoing_find_unfinished(concerns, CONTAINER_OF(condition, struct settling, condition));
    if (process >= 0)
        wait_add_span(wait, process, process);
}

static bool all_have_echoed(struct condition *condition)
{
    struct settling *settling = CONTAINER_OF(condition, struct settling, condition);
    for (; settling->settled_count < settling->members->size; settling->settled_count++) {
        const struct peer *peer = find_partner(ranks_at(settling->members, settling->settled_count));
        if (peer && peer->echoes_due > 0)
            return false;
    }
    return true;
}

/* A link keeps its packets in order, so an echo vouches for all that went before the call. */
static void call_and_await_echoes(struct settling *settling)
{
    for (int i = 0; i < settling->members->size; i++) {
        struct peer *peer = find_partner(ranks_at(settling->members, i));
        if (!peer)
            continue;
        peer->echoes_due++;
        peer_send_note(peer, (struct note){.head.kind = PACKET_CALL});
    }
    settling->condition = (struct condition){.holds = all_have_echoed, .describe = sketch_describe_other_job};
    progress_wait(&settling->condition);
}

void ties_greet(const struct ranks *members)
{
    for (int i = 0; i < members->size; i++)
        if (jobs_is_foreign(ranks_at(members, i)))
            peer_of_process(ranks_at(members, i));
    call_and_await_echoes(&(struct settling){.members = members});
}

static void settle(struct settling *settling)
{
    settling->condition = (struct condition){.holds = sends_have_ended, .describe = describe_sends};
    progress_wait(&settling->condition);
    call_and_await_echoes(settling);
}

void ties_settle(uint64_t context, const struct ranks *members)
{
    settle(&(struct settling){.members = members, .is_for_context = true, .context = context});
}

void ties_settle_all(void)
{
    struct ranks foreigners = {0};
    ranks_append_run(&foreigners, job.size, 1, jobs_process_count() - job.size);
    if (foreigners.size > 0)
        settle(&(struct settling){.members = &foreigners});
    ranks_clear(&foreigners);
}
