#include "msg/peer.h"

#include <stdlib.h>

#include "base/clock.h"
#include "base/memory.h"
#include "msg/credit.h"
#include "msg/inflow.h"
#include "transport/jobs.h"
#include "transport/transports.h"

/* A link that refuses an answer for longer needs the peer, which is busy elsewhere. */
enum { PATIENCE_MILLISECONDS = 250 };

struct queued_note {
    struct list link;
    struct note note;
};

struct list peer_backlog = {&peer_backlog, &peer_backlog};

/* By process. A large table is made of pages that cost nothing until a peer in them is met. */
static struct peer **peers;
static int capacity;

/* False when no peer's `refused_at` is recent, which spares most calls a walk through the backlog. */
static bool may_have_refusals;

void peer_make_room(void)
{
    peers = (struct peer **)jobs_grow_table((void *)peers, &capacity);
}

void peer_teardown(void)
{
    for (int process = 0; process < capacity; process++) {
        struct peer *peer = peers[process];
        if (peer)
            list_free_items(&peer->notes);
        free(peer);
    }
    free(peers);
    list_init(&peer_backlog);
}

static COLD struct peer *meet(int process)
{
    struct peer *peer = memory_zeroed(1, sizeof *peer);
    peer->link = transports_link_to(process);
    peer->link->user = peer;
    list_init(&peer->notes);
    list_init(&peer->sends);
    list_init(&peer->streams);
    list_init(&peer->bundled);
    list_init(&peer->backlog);
    list_init(&peer->accepted);
    list_init(&peer->reading);
    credit_open(peer);
    peers[process] = peer;
    return peer;
}

struct peer *peer_of_process(int process)
{
    return likely(peers[process]) ? peers[process] : meet(process);
}

struct peer *peer_peek(int process)
{
    return peers[process];
}

struct peer *peer_of_link(struct link *link)
{
    return likely(link->user) ? link->user : meet(link->process);
}

void peer_bury(struct peer *peer)
{
    peer->is_dead = true;
    peer->refused_at = 0;
    peer->link->transport->forget(peer->link);
    list_free_items(&peer->notes);
    credit_close(peer);
    inflow_abandon_all(peer);
}

void peer_mark_backlog(struct peer *peer)
{
    if (list_is_empty(&peer->backlog))
        list_append(&peer_backlog, &peer->backlog);
}

static bool try_note(struct peer *peer, const struct note *note)
{
    struct note *packet = transports_reserve(peer->link, sizeof *note).start;
    if (!packet)
        return false;
    *packet = *note;
    bool has_left = transports_commit(peer->link);
    if (has_left) {
        peer->refused_at = 0;
    } else if (!peer->refused_at && note->head.kind == PACKET_DONE) {
        peer->refused_at = clock_now();
        may_have_refusals = true;
    }
    return has_left;
}

bool peer_any_answer_is_imminent(void)
{
    if (likely(!may_have_refusals))
        return false;
    int64_t too_old = clock_now() - PATIENCE_MILLISECONDS * MILLISECOND;
    for (struct list *at = peer_backlog.next; at != &peer_backlog; at = at->next)
        if (CONTAINER_OF(at, struct peer, backlog)->refused_at > too_old)
            return true;
    may_have_refusals = false;
    return false;
}

void peer_send_note(struct peer *peer, struct note note)
{
    if (peer->is_dead || (list_is_empty(&peer->notes) && try_note(peer, &note)))
        return;
    struct queued_note *queued = memory_alloc(sizeof *queued);
    queued->note = note;
    list_append(&peer->notes, &queued->link);
    peer_mark_backlog(peer);
}

bool peer_awaits_backlog(const struct peer *peer)
{
    for (struct list *at = peer->notes.next; at != &peer->notes; at = at->next)
        if (CONTAINER_OF(at, struct queued_note, link)->note.head.kind != PACKET_LEDGER)
            return true;
    return !list_is_empty(&peer->sends) || !list_is_empty(&peer->streams) || !list_is_empty(&peer->bundled);
}

bool peer_flush_notes(struct peer *peer)
{
    bool has_moved = false;
    for (struct list *at = peer->notes.next, *next = NULL; at != &peer->notes; at = next) {
        struct queued_note *queued = CONTAINER_OF(at, struct queued_note, link);
        if (!try_note(peer, &queued->note))
            break;
        next = at->next;
        list_remove(at);
        free(queued);
        has_moved = true;
    }
    return has_moved;
}
