#include "msg/arrival.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "msg/credit.h"
#include "msg/payload.h"
#include "msg/progress.h"
#include "msg/route.h"

static struct match_queue unexpected;

/* The unmatched messages whose standard-mode sends wait for this rank, oldest first. */
static struct list parked = {&parked, &parked};

static struct arrival *arrival_in_queue(struct list *link)
{
    return CONTAINER_OF(link, struct arrival, queue);
}

static struct arrival *new_arrival(struct peer *peer, struct envelope envelope, int64_t bytes, int64_t inside)
{
    struct arrival *arrival = memory_alloc(sizeof *arrival + inside);
    arrival->entry.envelope = envelope;
    arrival->peer = peer;
    arrival->receive = NULL;
    arrival->bytes = bytes;
    arrival->received = 0;
    arrival->store = NULL;
    arrival->is_unwanted = false;
    list_init(&arrival->queue);
    return arrival;
}

static void answer(const struct arrival *arrival, enum packet_kind kind)
{
    peer_send_note(arrival->peer, (struct note){.head = {.kind = kind, .token = arrival->token}});
}

static void hold_inside(struct arrival *arrival)
{
    arrival->store = arrival->inside;
    credit_hold(credit_cost(arrival->bytes));
    match_append(&unexpected, &arrival->entry);
}

static void release_store(struct arrival *arrival)
{
    if (arrival->store == arrival->inside) {
        credit_release(arrival->peer, credit_cost(arrival->bytes));
    } else if (arrival->store) {
        free(arrival->store);
        credit_give_back(credit_cost(arrival->bytes));
    }
    arrival->store = NULL;
}

/* All the data is in. Unless the message still waits for a receive, that is the end of it. */
static void finish(struct arrival *arrival)
{
    struct receive *receive = arrival->receive;
    if (!receive && !arrival->is_unwanted)
        return;
    release_store(arrival);
    free(arrival);
    if (receive)
        request_complete(&receive->request);
}

static void keep_piece(char *to, const void *piece, int64_t bytes)
{
    if (bytes < COPY_SHARED_FROM)
        payload_copy(to, piece, bytes);
    else
        copy_from_shared(to, piece, bytes);
}

static void take_piece(struct arrival *arrival, const void *piece, int64_t bytes)
{
    if (arrival->receive)
        receive_store(arrival->receive, arrival->received, piece, bytes);
    else
        keep_piece(arrival->store + arrival->received, piece, bytes);
    arrival->received += bytes;
    if (arrival->received == arrival->bytes) {
        list_remove(&arrival->queue);
        route_end_pipeline(arrival);
        finish(arrival);
    }
}

/* Gets a parked message's data, for its receive or its store. */
static void pull(struct arrival *arrival)
{
    list_remove(&arrival->queue);
    if (arrival->bytes == 0 || route_try_read(arrival)) {
        arrival->received = arrival->bytes;
        answer(arrival, PACKET_DONE);
        finish(arrival);
        return;
    }
    list_append(&arrival->peer->accepted, &arrival->queue);
    answer(arrival, PACKET_ACCEPT);
}

static bool try_fetch(struct arrival *arrival)
{
    if (credit_can_take(credit_cost(arrival->bytes)))
        arrival->store = malloc(arrival->bytes + 1);
    if (!arrival->store)
        return false;
    credit_take(credit_cost(arrival->bytes));
    pull(arrival);
    return true;
}

bool arrival_on_short(struct peer *peer, const struct short_packet *packet, int64_t length)
{
    int64_t bytes = length - (int64_t)sizeof *packet;
    struct receive *receive = receive_match(packet->envelope);
    if (likely(receive)) {
        bool is_blocking = receive->is_blocking;
        receive_begin(receive, peer, packet->envelope, bytes);
        receive_store(receive, 0, packet + 1, bytes);
        request_complete(&receive->request);
        credit_repay(peer, credit_cost(bytes));
        /* A loop of blocking receives is quicker if each takes its message straight from the link. */
        return !is_blocking;
    }
    struct arrival *arrival = new_arrival(peer, packet->envelope, bytes, bytes);
    arrival->flags = OPEN_EAGER;
    arrival->token = 0;
    arrival->received = bytes;
    keep_piece(arrival->inside, packet + 1, bytes);
    hold_inside(arrival);
    return true;
}

static void park(struct arrival *arrival)
{
    match_append(&unexpected, &arrival->entry);
    if (arrival->flags & OPEN_SYNCHRONOUS)
        return;
    list_append(&parked, &arrival->queue);
    /* Programs count on small sends returning, and this one only lacked credit. */
    if (arrival->flags & OPEN_STARVED)
        try_fetch(arrival);
}

static void attach(struct arrival *arrival, struct receive *receive)
{
    arrival->receive = receive;
    receive_begin(receive, arrival->peer, arrival->entry.envelope, arrival->bytes);
    if (arrival->flags == (OPEN_EAGER | OPEN_SYNCHRONOUS))
        answer(arrival, PACKET_DONE);
}

void arrival_on_open(struct peer *peer, const struct open_packet *packet, int64_t length)
{
    bool is_eager = packet->head.flags & OPEN_EAGER;
    struct receive *receive = receive_match(packet->envelope);
    struct arrival *arrival =
        new_arrival(peer, packet->envelope, packet->bytes, is_eager && !receive ? packet->bytes : 0);
    arrival->flags = packet->head.flags;
    arrival->token = packet->head.token;
    arrival->address = packet->address;
    if (arrival->flags & OPEN_STARVED)
        credit_lend(peer, credit_cost(arrival->bytes));
    if (receive)
        attach(arrival, receive);

    if (!is_eager) {
        if (receive)
            pull(arrival);
        else
            park(arrival);
        return;
    }
    if (receive)
        credit_repay(peer, credit_cost(arrival->bytes));
    else
        hold_inside(arrival);
    peer->filling = arrival;
    take_piece(arrival, packet + 1, length - (int64_t)sizeof *packet);
}

void arrival_on_piece(struct peer *peer, const struct packet *packet, int64_t length)
{
    struct arrival *arrival =
        packet->kind == PACKET_MORE ? peer->filling : arrival_in_queue(peer->accepted.next);
    take_piece(arrival, packet + 1, length - (int64_t)sizeof *packet);
}

struct arrival *arrival_find(struct envelope wanted)
{
    struct match_entry *entry = match_find_message(&unexpected, wanted);
    return entry ? CONTAINER_OF(entry, struct arrival, entry) : NULL;
}

void arrival_claim(struct arrival *arrival)
{
    match_remove(&unexpected, &arrival->entry);
    progress_note_movement();
}

void arrival_deliver(struct arrival *arrival, struct receive *receive)
{
    attach(arrival, receive);
    if (!arrival->store) {
        pull(arrival);
        return;
    }
    receive_store(receive, 0, arrival->store, arrival->received);
    release_store(arrival);
    if (arrival->received == arrival->bytes)
        finish(arrival);
}

/* Whether the sender still waits for an answer. */
static bool is_unanswered(const struct arrival *arrival)
{
    return !arrival->store || arrival->flags & OPEN_SYNCHRONOUS;
}

static void drop(struct arrival *arrival, enum packet_kind last_word)
{
    arrival->is_unwanted = true;
    if (is_unanswered(arrival)) {
        answer(arrival, last_word);
        list_remove(&arrival->queue);
        arrival->received = arrival->bytes;
    }
    if (arrival->received == arrival->bytes)
        finish(arrival);
}

void arrival_discard(struct arrival *arrival)
{
    drop(arrival, PACKET_DONE);
}

/* Linear, from the newest message back: cancelling a send is rare, and usually soon. */
void arrival_on_cancel(struct peer *peer, const struct note *note)
{
    for (struct list *at = unexpected.order.prev; at != &unexpected.order; at = at->prev) {
        struct arrival *arrival = CONTAINER_OF(at, struct arrival, entry.order);
        if (arrival->peer == peer && arrival->token == note->head.token && is_unanswered(arrival)) {
            arrival_claim(arrival);
            drop(arrival, PACKET_CANCELLED);
            return;
        }
    }
}

bool arrival_any_parked(void)
{
    return !list_is_empty(&parked);
}

void arrival_fetch_parked(void)
{
    while (arrival_any_parked() && try_fetch(arrival_in_queue(parked.next)))
        continue;
}

bool arrival_relieve_senders(void)
{
    bool has_fetched = false;
    do {
        for (struct list *at = parked.next, *next = NULL; at != &parked; at = next) {
            next = at->next;
            has_fetched |= try_fetch(arrival_in_queue(at));
        }
    } while (!has_fetched && arrival_any_parked() && credit_grow());
    return has_fetched;
}

void arrival_setup(void)
{
    match_init(&unexpected);
}

void arrival_teardown(void)
{
    for (struct list *at = unexpected.order.next, *next = NULL; at != &unexpected.order; at = next) {
        struct arrival *arrival = CONTAINER_OF(at, struct arrival, entry.order);
        next = at->next;
        if (arrival->store != arrival->inside)
            free(arrival->store);
        free(arrival);
    }
    match_destroy(&unexpected);
    list_init(&parked);
}
