#include "msg/inflow.h"

#include <stdlib.h>

#include "base/numbers.h"
#include "msg/bulletin.h"
#include "msg/credit.h"
#include "msg/payload.h"
#include "msg/route.h"

void inflow_answer(const struct arrival *arrival, enum packet_kind kind)
{
    if (arrival->flags != OPEN_FAREWELL)
        peer_send_note(arrival->peer, (struct note){.head = {.kind = kind, .token = arrival->token}});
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

static void move_to_receive(struct arrival *arrival)
{
    if (!arrival->receive || !arrival->store)
        return;
    receive_store(arrival->receive, 0, arrival->store, arrival->received, STORES_UNDECIDED);
    release_store(arrival);
}

/* All the data is in. Unless the message still waits for a receive, that is the end of it. */
static void finish(struct arrival *arrival)
{
    struct receive *receive = arrival->receive;
    if (!receive && !arrival->is_unwanted)
        return;
    release_store(arrival);
    arrival_free(arrival);
    if (receive)
        request_complete(&receive->request);
}

void inflow_settle(struct arrival *arrival)
{
    if (arrival->is_being_read)
        return;
    move_to_receive(arrival);
    if (arrival->received == arrival->bytes)
        finish(arrival);
}

void inflow_take(struct arrival *arrival, const void *piece, int64_t bytes)
{
    if (arrival->receive)
        receive_store(arrival->receive, arrival->received, piece, bytes, arrival->stores);
    else
        payload_keep(arrival->store + arrival->received, piece, bytes);
    arrival->received += bytes;
    if (arrival->received == arrival->bytes) {
        if (arrival->peer->filling == arrival)
            arrival->peer->filling = NULL;
        list_remove(&arrival->queue);
        route_end_pipeline(arrival);
        finish(arrival);
    }
}

/* How much more of the data is of use. A receive may be too short for it. */
static int64_t bytes_wanted(const struct arrival *arrival)
{
    return (arrival->receive ? arrival->receive->request.status.bytes : arrival->bytes) - arrival->received;
}

static bool can_be_read_into(const struct arrival *arrival)
{
    return !arrival->receive || buffer_is_contiguous(&arrival->receive->data);
}

/* Asks for the rest of the data, or says that no more is needed. */
static void ask_for_rest(struct arrival *arrival, bool takes_tickets)
{
    if (bytes_wanted(arrival) <= 0) {
        arrival->received = arrival->bytes;
        inflow_answer(arrival, PACKET_DONE);
        finish(arrival);
        return;
    }
    uint16_t wish = takes_tickets && can_be_read_into(arrival) ? ACCEPT_TICKET : arrival->stores;
    struct packet head = {PACKET_ACCEPT, wish, arrival->token};
    list_append(&arrival->peer->accepted, &arrival->queue);
    peer_send_note(arrival->peer, (struct note){head, arrival->received});
}

static void on_read_end(void *context, int64_t bytes, bool is_done)
{
    struct arrival *arrival = context;
    arrival->is_being_read = false;
    list_remove(&arrival->queue);
    arrival->received += is_done ? bytes : 0;
    move_to_receive(arrival);
    ask_for_rest(arrival, is_done);
}

static void use_ticket(struct arrival *arrival, const struct ticket *ticket)
{
    int64_t bytes = smaller(ticket->bytes, bytes_wanted(arrival));
    enum attempt attempt = ATTEMPT_REFUSED;
    if (bytes > 0 && can_be_read_into(arrival)) {
        char *start = arrival->receive ? buffer_start(&arrival->receive->data) : arrival->store;
        attempt = route_read(arrival, start + arrival->received, ticket, bytes, on_read_end);
    }
    arrival->is_being_read = true;
    if (attempt != ATTEMPT_STARTED)
        on_read_end(arrival, bytes, attempt == ATTEMPT_DONE);
    else
        list_append(&arrival->peer->reading, &arrival->queue);
}

void inflow_pull(struct arrival *arrival)
{
    list_remove(&arrival->queue);
    if (arrival->flags & OPEN_TICKET)
        use_ticket(arrival, (const struct ticket *)arrival->inside);
    else
        ask_for_rest(arrival, true);
}

void inflow_abandon(struct arrival *arrival)
{
    list_remove(&arrival->queue);
    arrival->is_being_read = false;
    route_forget(arrival);
    if (arrival->receive) {
        struct request *request = &arrival->receive->request;
        request->error = error_first(bulletin_death_error(arrival->peer->link->process), request->error);
    }
    finish(arrival);
}

static void abandon_queue(struct list *queue)
{
    for (struct list *at = queue->next, *next = NULL; at != queue; at = next) {
        next = at->next;
        inflow_abandon(CONTAINER_OF(at, struct arrival, queue));
    }
}

void inflow_abandon_all(struct peer *peer)
{
    if (peer->filling)
        inflow_abandon(peer->filling);
    peer->filling = NULL;
    abandon_queue(&peer->accepted);
    abandon_queue(&peer->reading);
}

void inflow_on_packet(struct peer *peer, const struct packet *packet, int64_t length)
{
    struct arrival *arrival = packet->kind == PACKET_MORE
                                  ? peer->filling
                                  : CONTAINER_OF(peer->accepted.next, struct arrival, queue);
    if (packet->kind != PACKET_OFFER) {
        inflow_take(arrival, packet + 1, length - (int64_t)sizeof *packet);
        return;
    }
    list_remove(&arrival->queue);
    arrival->token = packet->token;
    use_ticket(arrival, (const struct ticket *)(packet + 1));
}
