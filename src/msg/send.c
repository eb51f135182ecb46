/* send.c - the calls that send, and the requests that stand for their messages. */

#include "base/stock.h"
#include "msg/bundled.h"
#include "msg/credit.h"
#include "msg/fate.h"
#include "msg/msg.h"
#include "msg/outflow.h"
#include "msg/progress.h"
#include "msg/sketch.h"
#include "msg/withdrawal.h"
#include "transport/transports.h"

/* A poll takes only so much, and the credit may be behind other news. */
enum { MOST_POLLS_FOR_CREDIT = 64 };

static struct stock stock;

static uint64_t new_mark(void)
{
    return outgoing_last_mark += 2;
}

static void describe(struct request *request, struct wait *wait)
{
    const struct send *send = CONTAINER_OF(request, struct send, request);
    int process = send->peer->link->process;
    wait_add_span(wait, process, process);
    sketch_add_transfer(wait, SUBJECT_SEND, send->envelope.context, process, send->envelope.tag);
}

static void destroy_sent(struct request *request)
{
    stock_return(&stock, CONTAINER_OF(request, struct send, request));
}

static void destroy(struct request *request)
{
    struct send *send = CONTAINER_OF(request, struct send, request);
    object_release(&send->data.type->object);
    stock_return(&stock, send);
}

static bool is_under_way(struct request *request)
{
    (void)request;
    return true;
}

static const struct request_type send_type = {.describe = describe,
                                              .cancel = withdrawal_cancel,
                                              .recall = withdrawal_recall,
                                              .is_under_way = is_under_way,
                                              .destroy = destroy};

/* For a message that left before it had a request. That has only what recalling needs, and no data. */
static const struct request_type sent_type = {.describe = describe,
                                              .cancel = withdrawal_cancel,
                                              .recall = withdrawal_recall,
                                              .is_under_way = is_under_way,
                                              .destroy = destroy_sent};

static struct peer *peer_of_rank(const struct team *team, int rank)
{
    return peer_of_process(ranks_at(team->targets, rank));
}

/* A rank whose sends all leave at once has never polled, so the credit may have come back long ago. */
static void look_for_credit(const struct peer *peer, int64_t bytes)
{
    for (int polls = 0; polls < MOST_POLLS_FOR_CREDIT; polls++) {
        if (bytes > LONGEST_EAGER || credit_cost(bytes) <= peer->account.credit || !transports_poll())
            return;
        progress_note_movement();
    }
}

static NOINLINE void enqueue(struct send *send, const struct team *team, int dest, int tag,
                             enum send_mode mode)
{
    struct peer *peer = peer_of_rank(team, dest);
    send->peer = peer;
    send->envelope = (struct envelope){team->context, team->rank, tag};
    send->bytes = buffer_bytes(&send->data);
    send->sent = 0;
    send->ticket = NULL;
    send->stores = STORES_UNDECIDED;
    send->mode = mode;
    send->stage = STAGE_NEW;
    send->mark = new_mark();
    send->is_recalled = false;
    send->is_withdrawn = false;
    look_for_credit(peer, send->bytes);
    list_append(&peer->sends, &send->queue);
    if (unlikely(fate_is_clouded))
        withdrawal_review(send);
    outflow_push(peer);
}

static struct send *new_send(const struct team *team, const struct buffer *data)
{
    struct send *send = stock_take(&stock, sizeof *send);
    request_init(&send->request, &send_type, team->owner);
    send->data = *data;
    object_retain(&data->type->object);
    return send;
}

static ALWAYS_INLINE bool is_way_clear(const struct peer *peer, const struct team *team, int dest)
{
    return list_is_empty(&peer->sends) && list_is_empty(&peer->notes) && !fate_has_ended(team, dest);
}

FLATTEN bool msg_try_send(const struct team *team, int dest, int tag, const struct buffer *data)
{
    struct peer *peer = peer_of_rank(team, dest);
    return is_way_clear(peer, team, dest) &&
           outflow_send_short(peer, (struct envelope){team->context, team->rank, tag}, data, 0);
}

static NOINLINE struct request *send_later(const struct team *team, int dest, int tag,
                                           const struct buffer *data, enum send_mode mode)
{
    struct send *send = new_send(team, data);
    enqueue(send, team, dest, tag, mode);
    return &send->request;
}

FLATTEN struct request *msg_isend(const struct team *team, int dest, int tag, const struct buffer *data,
                                  enum send_mode mode)
{
    struct peer *peer = peer_of_rank(team, dest);
    struct envelope envelope = {team->context, team->rank, tag};
    uint64_t mark = new_mark();
    if (unlikely(mode != SEND_STANDARD || !is_way_clear(peer, team, dest) || bundled_may_go_to(peer) ||
                 !outflow_send_short(peer, envelope, data, mark)))
        return send_later(team, dest, tag, data, mode);
    struct send *send = stock_take(&stock, sizeof *send);
    request_init(&send->request, &sent_type, team->owner);
    send->request.is_complete = true;
    send->peer = peer;
    send->envelope = envelope;
    send->mark = mark;
    return &send->request;
}

struct error *msg_send(const struct team *team, int dest, int tag, const struct buffer *data,
                       enum send_mode mode)
{
    if (likely(mode == SEND_STANDARD && msg_try_send(team, dest, tag, data)))
        return NULL;
    return request_finish(send_later(team, dest, tag, data, mode), NULL);
}
