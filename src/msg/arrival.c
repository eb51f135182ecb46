#include "msg/arrival.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/stock.h"
#include "msg/credit.h"
#include "msg/fate.h"
#include "msg/inflow.h"
#include "msg/payload.h"
#include "msg/progress.h"
#include "msg/revocations.h"

enum { ROOM_IN_STOCK = 16, MOST_PASSED_OVER = 256 };

static struct match_queue unexpected;
static struct stock stock;

/* The unmatched messages whose standard-mode sends wait for this rank, oldest first. */
static struct list parked = {&parked, &parked};

static struct task *server;

static struct arrival *arrival_in_queue(struct list *link)
{
    return CONTAINER_OF(link, struct arrival, queue);
}

static struct arrival *new_arrival(struct peer *peer, struct envelope envelope, int64_t bytes, int64_t inside)
{
    bool is_stocked = inside <= ROOM_IN_STOCK;
    struct arrival *arrival = is_stocked ? stock_take(&stock, sizeof *arrival + ROOM_IN_STOCK)
                                         : memory_alloc(sizeof *arrival + inside);
    arrival->is_stocked = is_stocked;
    arrival->stores = STORES_UNDECIDED;
    arrival->entry.envelope = envelope;
    arrival->peer = peer;
    arrival->receive = NULL;
    arrival->bytes = bytes;
    arrival->received = 0;
    arrival->store = NULL;
    arrival->is_unwanted = false;
    arrival->is_being_read = false;
    list_init(&arrival->queue);
    return arrival;
}

void arrival_free(struct arrival *arrival)
{
    if (arrival->is_stocked)
        stock_return(&stock, arrival);
    else
        free(arrival);
}

void arrival_serve(struct task *task)
{
    server = task;
    progress_defer(task);
}

static void sweep(struct task *task)
{
    (void)task;
    arrival_discard_revoked();
}

/* A message that comes after its revocation would hold its memory and its credit for ever. */
static COLD void sweep_if_revoked(uint64_t context)
{
    static struct task task = {{&task.link, &task.link}, sweep};
    if (revocations_include_own(context))
        progress_defer(&task);
}

static void await_receive(struct arrival *arrival)
{
    match_append(&unexpected, &arrival->entry);
    if (unlikely(arrival->entry.envelope.context == CONTEXT_AGREEMENT) && server)
        progress_defer(server);
    if (unlikely(fate_is_clouded))
        sweep_if_revoked(arrival->entry.envelope.context);
}

static void hold_inside(struct arrival *arrival)
{
    arrival->store = arrival->inside;
    credit_hold(arrival->peer, credit_cost(arrival->bytes));
    await_receive(arrival);
}

static bool try_fetch(struct arrival *arrival)
{
    if (credit_can_take(credit_cost(arrival->bytes)))
        arrival->store = malloc(arrival->bytes + 1);
    if (!arrival->store)
        return false;
    credit_take(credit_cost(arrival->bytes));
    inflow_pull(arrival);
    return true;
}

static NOINLINE FLATTEN void hold_short(struct peer *peer, const struct short_packet *packet, int64_t bytes)
{
    struct arrival *arrival = new_arrival(peer, packet->envelope, bytes, bytes);
    arrival->flags = OPEN_EAGER;
    arrival->token = packet->head.token;
    arrival->received = bytes;
    payload_keep(arrival->inside, packet + 1, bytes);
    hold_inside(arrival);
}

void arrival_on_short(struct peer *peer, const struct short_packet *packet, int64_t length)
{
    int64_t bytes = length - (int64_t)sizeof *packet;
    struct receive *receive = receive_match(packet->envelope);
    if (!receive) {
        hold_short(peer, packet, bytes);
        return;
    }
    receive_whole(receive, peer, packet->envelope, packet + 1, bytes);
    credit_repay(peer, credit_cost(bytes));
}

static void park(struct arrival *arrival)
{
    await_receive(arrival);
    if (arrival->flags & (OPEN_SYNCHRONOUS | OPEN_FAREWELL))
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
        inflow_answer(arrival, PACKET_DONE);
}

static void open_eager(struct arrival *arrival, const void *piece, int64_t bytes)
{
    if (arrival->receive)
        credit_repay(arrival->peer, credit_cost(arrival->bytes));
    else
        hold_inside(arrival);
    arrival->peer->filling = arrival;
    inflow_take(arrival, piece, bytes);
}

static void open_parked(struct arrival *arrival, const void *ticket, int64_t ticket_bytes)
{
    memcpy(arrival->inside, ticket, ticket_bytes);
    if (arrival->flags & OPEN_STARVED)
        credit_lend(arrival->peer, credit_cost(arrival->bytes));
    if (arrival->receive)
        inflow_pull(arrival);
    else
        park(arrival);
}

void arrival_on_open(struct peer *peer, const struct open_packet *packet, int64_t length)
{
    int64_t rest = length - (int64_t)sizeof *packet;
    bool is_eager = packet->head.flags & OPEN_EAGER;
    struct receive *receive = receive_match(packet->envelope);
    int64_t eager_room = receive ? 0 : packet->bytes;
    struct arrival *arrival =
        new_arrival(peer, packet->envelope, packet->bytes, is_eager ? eager_room : rest);
    arrival->flags = packet->head.flags;
    arrival->token = packet->head.token;
    if (receive)
        attach(arrival, receive);
    if (is_eager)
        open_eager(arrival, packet + 1, rest);
    else
        open_parked(arrival, packet + 1, rest);
}

struct arrival *arrival_find(struct envelope wanted)
{
    struct match_entry *entry = match_find_message(&unexpected, wanted);
    return entry ? CONTAINER_OF(entry, struct arrival, entry) : NULL;
}

const struct arrival *arrival_after(const struct arrival *arrival)
{
    struct list *next = arrival ? arrival->entry.order.next : unexpected.order.next;
    return next == &unexpected.order ? NULL : CONTAINER_OF(next, struct arrival, entry.order);
}

void arrival_claim(struct arrival *arrival)
{
    match_remove(&unexpected, &arrival->entry);
    progress_note_movement();
}

static bool is_orphan(const struct arrival *arrival)
{
    return arrival->peer->is_dead && arrival->received < arrival->bytes;
}

static NOINLINE void deliver_unfinished(struct arrival *arrival, struct receive *receive)
{
    attach(arrival, receive);
    if (unlikely(is_orphan(arrival)))
        inflow_abandon(arrival);
    else if (arrival->store)
        inflow_settle(arrival);
    else
        inflow_pull(arrival);
}

NOINLINE FLATTEN void arrival_deliver(struct arrival *arrival, struct receive *receive)
{
    if (likely(arrival->flags == OPEN_EAGER && arrival->received == arrival->bytes)) {
        receive_whole(receive, arrival->peer, arrival->entry.envelope, arrival->inside, arrival->bytes);
        credit_release(arrival->peer, credit_cost(arrival->bytes));
        arrival_free(arrival);
    } else {
        deliver_unfinished(arrival, receive);
    }
    if (unlikely(!list_is_empty(&peer_backlog)))
        progress_see_answers_off();
}

/* Whether the sender still waits for an answer. */
static bool is_unanswered(const struct arrival *arrival)
{
    return !arrival->store || arrival->flags & OPEN_SYNCHRONOUS;
}

static void drop(struct arrival *arrival, enum packet_kind last_word)
{
    arrival->is_unwanted = true;
    if (is_unanswered(arrival) || is_orphan(arrival)) {
        inflow_answer(arrival, last_word);
        list_remove(&arrival->queue);
        arrival->received = arrival->bytes;
    }
    inflow_settle(arrival);
}

void arrival_discard(struct arrival *arrival)
{
    drop(arrival, PACKET_DONE);
}

void arrival_drop_orphans(void)
{
    for (struct list *at = unexpected.order.next, *next = NULL; at != &unexpected.order; at = next) {
        struct arrival *arrival = CONTAINER_OF(at, struct arrival, entry.order);
        next = at->next;
        if (is_orphan(arrival)) {
            arrival_claim(arrival);
            arrival_discard(arrival);
        }
    }
    /* One that a probe has claimed stays until it is received, but there is nobody to fetch it from. */
    for (struct list *at = parked.next, *next = NULL; at != &parked; at = next) {
        next = at->next;
        if (is_orphan(arrival_in_queue(at)))
            list_remove(at);
    }
}

void arrival_discard_revoked(void)
{
    for (struct list *at = unexpected.order.next, *next = NULL; at != &unexpected.order; at = next) {
        struct arrival *arrival = CONTAINER_OF(at, struct arrival, entry.order);
        next = at->next;
        if (!is_unanswered(arrival) && revocations_include_own(arrival->entry.envelope.context)) {
            arrival_claim(arrival);
            arrival_discard(arrival);
        }
    }
}

static bool is_named_by(const struct arrival *arrival, const struct note *note)
{
    if (note->head.kind == PACKET_CANCEL)
        return is_unanswered(arrival) && arrival->token == note->head.token;
    return arrival->flags == OPEN_EAGER &&
           packet_name(arrival->entry.envelope, arrival->token) == note->amount;
}

/* From both ends at once, since programs cancel their sends in order or in reverse. */
static struct arrival *find_named(const struct peer *peer, const struct note *note)
{
    struct list *ends[] = {unexpected.order.prev, unexpected.order.next};
    for (; ends[0] != &unexpected.order; ends[0] = ends[0]->prev, ends[1] = ends[1]->next) {
        for (size_t i = 0; i < COUNT_OF(ends); i++) {
            struct arrival *arrival = CONTAINER_OF(ends[i], struct arrival, entry.order);
            if (arrival->peer == peer && is_named_by(arrival, note))
                return arrival;
        }
        if (ends[0] == ends[1] || ends[0]->prev == ends[1])
            break;
    }
    return NULL;
}

void arrival_on_cancel(struct peer *peer, const struct note *note)
{
    struct arrival *arrival = find_named(peer, note);
    if (arrival) {
        arrival_claim(arrival);
        drop(arrival, PACKET_CANCELLED);
    }
}

void arrival_on_recall(struct peer *peer, const struct note *note)
{
    struct arrival *arrival = find_named(peer, note);
    struct packet answer = {.kind = arrival ? PACKET_CANCELLED : PACKET_DONE, .token = note->head.token};
    if (arrival) {
        arrival_claim(arrival);
        arrival_discard(arrival);
    }
    peer_send_note(peer, (struct note){.head = answer});
}

bool arrival_any_parked(void)
{
    return !list_is_empty(&parked);
}

/* Passes over so many that do not fit, and says whether any did. */
static bool fetch_what_fits(int64_t most_misses)
{
    bool has_fetched = false;
    for (struct list *at = parked.next, *next = NULL; at != &parked && most_misses > 0; at = next) {
        next = at->next;
        if (try_fetch(arrival_in_queue(at)))
            has_fetched = true;
        else
            most_misses--;
    }
    return has_fetched;
}

void arrival_fetch_parked(void)
{
    fetch_what_fits(MOST_PASSED_OVER);
}

bool arrival_relieve_senders(void)
{
    while (!fetch_what_fits(INT64_MAX)) {
        if (!arrival_any_parked() || !credit_grow())
            return false;
    }
    return true;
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
