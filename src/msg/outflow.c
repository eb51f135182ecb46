#include "msg/outflow.h"

#include "base/counters.h"
#include "base/numbers.h"
#include "msg/bundled.h"
#include "msg/credit.h"
#include "msg/foreign/ties.h"
#include "msg/payload.h"
#include "msg/sketch.h"
#include "msg/token.h"
#include "msg/withdrawal.h"
#include "transport/transports.h"

enum {
    /* One packet, so that a CANCEL never meets a message half sent. */
    LONGEST_EAGER_SYNCHRONOUS = PACKET_ALWAYS_FITS - sizeof(struct open_packet),
    /* The receiver copies one piece out while the sender copies the next in. */
    PIECES = 4,
    PIECES_IF_SCATTERED = 8,   /* packing is slow, and the receiver has nothing to do during the first */
    LONGEST_HALVED = 32 * KIB, /* if a copy is all the work: each piece costs two trips between the cores */
};

static bool is_parting;

void msg_set_parting(bool has_begun)
{
    if (has_begun)
        ties_settle_all();
    is_parting = has_begun;
    sketch_set_parting(has_begun);
}

ALWAYS_INLINE bool outflow_send_short(struct peer *peer, struct envelope envelope, const struct buffer *data,
                                      uint32_t mark)
{
    int64_t bytes = buffer_bytes(data);
    struct link *link = peer->link;
    if (bytes > smaller(link->transport->longest_whole, LONGEST_EAGER) ||
        credit_cost(bytes) > peer->account.credit)
        return false;
    int64_t length = (int64_t)sizeof(struct short_packet) + bytes;
    struct short_packet *packet = transports_reserve(link, length).start;
    if (unlikely(!packet))
        return false;
    payload_pack(link, data, 0, packet + 1, bytes);
    *packet = (struct short_packet){{.kind = PACKET_SHORT, .token = mark}, envelope};
    if (unlikely(!transports_commit(link)))
        return false;
    peer->account.credit -= credit_cost(bytes);
    return true;
}

static int64_t even_part(const struct send *send)
{
    if (!buffer_is_contiguous(&send->data))
        return send->bytes / PIECES_IF_SCATTERED;
    return send->bytes <= LONGEST_HALVED ? send->bytes / 2 : send->bytes / PIECES;
}

static int64_t piece_bytes(const struct send *send, const struct transport *transport)
{
    int64_t part = even_part(send);
    return clamp(round_up(part + 1, CACHE_LINE), transport->shortest_piece, transport->longest_piece);
}

/* Sends a header, and behind it the next piece of data, of at least `least` bytes. */
static bool send_piece(struct send *send, const void *header, int64_t header_bytes, int64_t least)
{
    struct link *link = send->peer->link;
    const struct transport *transport = link->transport;
    int64_t most = smaller(piece_bytes(send, transport), send->bytes - send->sent);
    struct room room = transport->reserve(link, header_bytes + smaller(least, most), header_bytes + most);
    if (!room.start)
        return false;
    link->store_race.advice = send->stores;
    payload_pack(link, &send->data, send->sent, (char *)room.start + header_bytes, room.bytes - header_bytes);
    link->store_race.advice = STORES_UNDECIDED;
    memcpy(room.start, header, header_bytes);
    if (!transport->commit(link))
        return false;
    send->sent += room.bytes - header_bytes;
    return true;
}

/* Sends a header, and behind it the ticket if there is one. */
static bool send_ticket(struct send *send, const void *header, int64_t header_bytes)
{
    struct link *link = send->peer->link;
    int64_t length = header_bytes + (send->ticket ? ticket_size(send->ticket) : 0);
    char *packet = transports_reserve(link, length).start;
    if (!packet)
        return false;
    memcpy(packet, header, header_bytes);
    if (send->ticket)
        memcpy(packet + header_bytes, send->ticket, length - header_bytes);
    return transports_commit(link);
}

/* Gets a ticket for what has not been sent, unless the send has one from an earlier try. */
static enum attempt expose(struct send *send)
{
    struct link *link = send->peer->link;
    int64_t bytes = send->bytes - send->sent;
    if (send->ticket)
        return ATTEMPT_DONE;
    if (!buffer_is_contiguous(&send->data) || bytes < link->transport->shortest_read)
        return ATTEMPT_REFUSED;
    return link->transport->expose(link, buffer_start(&send->data) + send->sent, bytes,
                                   send->stage == STAGE_ACCEPTED, &send->ticket);
}

/* Sends a packet that the receiver will answer. `head` starts its header. */
static bool send_question(struct send *send, struct packet *head, int64_t header_bytes)
{
    /* A CANCEL may be queued that names the same token. */
    if (!list_is_empty(&send->peer->notes))
        return false;
    head->token = token_issue(send);
    bool has_left = head->flags & OPEN_EAGER ? send_piece(send, head, header_bytes, LONGEST_EAGER_SYNCHRONOUS)
                                             : send_ticket(send, head, header_bytes);
    if (!has_left) {
        token_redeem(head->token);
        return false;
    }
    send->token = head->token;
    send->mark = 0;
    send->stage = STAGE_AWAITING;
    return true;
}

/* The choice is made only now, so that it sees the credit that came back while the send was queued. */
static uint16_t choose_flags(struct send *send)
{
    bool is_synchronous = send->mode == SEND_SYNCHRONOUS;
    uint16_t flags = is_synchronous ? OPEN_SYNCHRONOUS : 0;
    if (send->bytes > (is_synchronous ? LONGEST_EAGER_SYNCHRONOUS : LONGEST_EAGER))
        return flags | (expose(send) == ATTEMPT_DONE ? OPEN_TICKET : 0);
    if (credit_cost(send->bytes) <= send->peer->account.credit)
        return flags | OPEN_EAGER;
    return is_parting && send->bytes == 0 && !is_synchronous ? OPEN_FAREWELL : flags | OPEN_STARVED;
}

static bool send_open(struct send *send)
{
    struct open_packet header = {{PACKET_OPEN, choose_flags(send), send->mark}, send->envelope, send->bytes};
    bool needs_no_answer = header.head.flags == OPEN_EAGER || header.head.flags == OPEN_FAREWELL;
    if (needs_no_answer && send_piece(send, &header, sizeof header, 1))
        send->stage = STAGE_EAGER;
    else if (needs_no_answer || !send_question(send, &header.head, sizeof header))
        return false;
    if (header.head.flags & OPEN_EAGER)
        send->peer->account.credit -= credit_cost(send->bytes);
    if (header.head.flags & OPEN_STARVED)
        counters.credit_stalls++;
    return true;
}

static bool send_offer(struct send *send)
{
    enum attempt attempt = expose(send);
    if (attempt == ATTEMPT_DONE)
        return send_question(send, &(struct packet){.kind = PACKET_OFFER}, sizeof(struct packet));
    if (attempt == ATTEMPT_REFUSED)
        send->stage = STAGE_STREAMING;
    return attempt == ATTEMPT_REFUSED;
}

/* Takes the next step for the first send in a queue. False if that has to wait. */
static bool take_step(struct send *send)
{
    if (send->stage == STAGE_ACCEPTED)
        return send_offer(send);
    if (send->stage != STAGE_NEW) {
        struct packet header = {.kind = send->stage == STAGE_EAGER ? PACKET_MORE : PACKET_DATA};
        return send_piece(send, &header, sizeof header, 1);
    }
    if (send->mode == SEND_SYNCHRONOUS ||
        !outflow_send_short(send->peer, send->envelope, &send->data, send->mark))
        return send_open(send);
    send->sent = send->bytes;
    return true;
}

ALWAYS_INLINE void outflow_see_off(struct send *send)
{
    if (unlikely(send->is_recalled))
        withdrawal_recall(&send->request);
    if (send->stage != STAGE_AWAITING)
        request_complete(&send->request);
}

static bool advance(struct send *send)
{
    if (unlikely(bundled_may_go_to(send->peer)) && bundled_add(send))
        return true;
    if (!take_step(send))
        return false;
    if (send->stage == STAGE_AWAITING) {
        list_remove(&send->queue);
        list_append(&outgoing_awaiting, &send->queue);
    } else if (send->sent == send->bytes) {
        list_remove(&send->queue);
        outflow_see_off(send);
    }
    return true;
}

static bool flush_queue(struct list *queue, int most_packets)
{
    int packets = 0;
    while (packets < most_packets && !list_is_empty(queue) &&
           advance(CONTAINER_OF(queue->next, struct send, queue)))
        packets++;
    return packets > 0;
}

ALWAYS_INLINE void outflow_push(struct peer *peer)
{
    if (unlikely(!list_is_empty(&peer->notes)))
        peer_flush_notes(peer);
    flush_queue(&peer->sends, INT32_MAX);
    if (!list_is_empty(&peer->sends))
        peer_mark_backlog(peer);
}

/* A stream stops after a few packets, so that a rank that also receives takes turns at both. */
static bool flush(struct peer *peer)
{
    bool has_moved = peer_flush_notes(peer);
    has_moved |= flush_queue(&peer->sends, INT32_MAX);
    has_moved |= flush_queue(&peer->streams, PIECES);
    has_moved |= bundled_complete(peer);
    if (list_is_empty(&peer->notes) && list_is_empty(&peer->sends) && list_is_empty(&peer->streams) &&
        list_is_empty(&peer->bundled))
        list_remove(&peer->backlog);
    return has_moved;
}

NOINLINE bool outflow_flush_backlog(void)
{
    bool has_moved = false;
    for (struct list *at = peer_backlog.next, *next = NULL; at != &peer_backlog; at = next) {
        next = at->next;
        has_moved |= flush(CONTAINER_OF(at, struct peer, backlog));
    }
    return has_moved;
}

void outflow_on_answer(const struct note *note)
{
    struct send *send = token_redeem(note->head.token);
    list_remove(&send->queue);
    outgoing_conceal(send);
    if (note->head.kind == PACKET_ACCEPT) {
        send->sent = note->amount;
        send->stores = note->head.flags & ACCEPT_STORES_MASK;
        send->stage = note->head.flags & ACCEPT_TICKET ? STAGE_ACCEPTED : STAGE_STREAMING;
        list_append(&send->peer->streams, &send->queue);
        peer_mark_backlog(send->peer);
        return;
    }
    if (note->head.kind == PACKET_CANCELLED && send->is_withdrawn)
        send->request.error = withdrawal_cause(send);
    else
        send->request.status.is_cancelled = note->head.kind == PACKET_CANCELLED;
    request_complete(&send->request);
}
