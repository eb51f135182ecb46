#include "msg/receive.h"

#include "base/lock.h"
#include "base/numbers.h"
#include "base/stock.h"
#include "msg/arrival.h"
#include "msg/msg.h"
#include "msg/payload.h"

static struct match_queue posted;
static struct stock stock;

void receive_setup(void)
{
    match_init(&posted);
}

void receive_teardown(void)
{
    match_destroy(&posted);
}

struct receive *receive_match(struct envelope message)
{
    struct match_entry *entry = match_find_receive(&posted, message);
    if (!entry)
        return NULL;
    match_remove(&posted, entry);
    return CONTAINER_OF(entry, struct receive, entry);
}

static COLD struct error *truncation(struct envelope message, int64_t bytes, int64_t capacity)
{
    struct error *error =
        error_new(MPI_ERR_TRUNCATE, "rank %d sent %lld bytes with tag %d, and the receive has room for %lld",
                  message.source, (long long)bytes, message.tag, (long long)capacity);
    error_cause(error, "message-truncated");
    return error_cure(error, "make the counts and datatypes of the send and the receive agree");
}

void receive_begin(struct receive *receive, struct peer *sender, struct envelope message, int64_t bytes)
{
    int64_t capacity = buffer_bytes(&receive->data);
    if (unlikely(bytes > capacity)) {
        receive->request.error = truncation(message, bytes, capacity);
        bytes = capacity;
    }
    receive->sender = sender;
    receive->request.status.source = message.source;
    receive->request.status.tag = message.tag;
    receive->request.status.bytes = bytes;
}

void receive_store(struct receive *receive, int64_t offset, const void *piece, int64_t bytes)
{
    bytes = smaller(bytes, receive->request.status.bytes - offset);
    if (bytes > 0)
        payload_unpack(&receive->data, offset, piece, bytes);
}

static void describe(struct request *request, struct wait *wait)
{
    const struct receive *receive = CONTAINER_OF(request, struct receive, request);
    if (receive->sender)
        wait_add_span(wait, receive->sender->link->process, receive->sender->link->process);
    else
        team_describe(receive->team, receive->entry.envelope.source, wait);
}

static void cancel(struct request *request)
{
    struct receive *receive = CONTAINER_OF(request, struct receive, request);
    if (receive->sender)
        return;
    match_remove(&posted, &receive->entry);
    request->status.is_cancelled = true;
    request_complete(request);
}

static void destroy(struct request *request)
{
    struct receive *receive = CONTAINER_OF(request, struct receive, request);
    object_release(&receive->data.type->object);
    stock_return(&stock, receive);
}

static const struct request_type receive_type = {.describe = describe, .cancel = cancel, .destroy = destroy};

struct receive *receive_new(const struct team *team, const struct buffer *data)
{
    struct receive *receive = stock_take(&stock, sizeof *receive);
    request_init(&receive->request, &receive_type, team->owner);
    receive->data = *data;
    receive->team = team;
    receive->sender = NULL;
    receive->is_blocking = false;
    object_retain(&data->type->object);
    return receive;
}

static void post(struct receive *receive, int source, int tag)
{
    struct envelope wanted = {receive->team->context, source, tag};
    struct arrival *arrival = arrival_find(wanted);
    if (arrival) {
        arrival_claim(arrival);
        arrival_deliver(arrival, receive);
    } else {
        receive->entry.envelope = wanted;
        match_append(&posted, &receive->entry);
    }
}

NOINLINE FLATTEN struct request *msg_irecv(const struct team *team, int source, int tag,
                                           const struct buffer *data)
{
    struct receive *receive = receive_new(team, data);
    post(receive, source, tag);
    return &receive->request;
}

/* Without threads nobody can free the communicator or the datatype meanwhile, so the receive needs no
 * references and can live on the stack. */
FLATTEN struct error *msg_recv(const struct team *team, int source, int tag, const struct buffer *data,
                               struct status *status)
{
    if (unlikely(lock_is_on))
        return request_finish(msg_irecv(team, source, tag, data), status);
    struct receive receive;
    request_reset(&receive.request, &receive_type);
    receive.data = *data;
    receive.team = team;
    receive.sender = NULL;
    receive.is_blocking = true;
    post(&receive, source, tag);
    request_wait(&receive.request);
    return request_take_outcome(&receive.request, status);
}
