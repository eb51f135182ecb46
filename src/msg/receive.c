#include "msg/receive.h"

#include "base/lock.h"
#include "base/numbers.h"
#include "base/stock.h"
#include "msg/arrival.h"
#include "msg/fate.h"
#include "msg/msg.h"
#include "msg/payload.h"
#include "msg/sketch.h"

static struct match_queue posted;
static struct stock stock;
static const struct request *blocking; /* or NULL */

void receive_setup(void)
{
    match_init(&posted);
}

void receive_teardown(void)
{
    match_destroy(&posted);
}

static struct receive *withdraw(struct match_entry *entry)
{
    struct receive *receive = CONTAINER_OF(entry, struct receive, entry);
    match_remove(&posted, entry);
    if (unlikely(receive->request.is_held))
        request_resume(&receive->request);
    return receive;
}

struct receive *receive_match(struct envelope message)
{
    struct match_entry *entry = match_find_receive(&posted, message);
    return entry ? withdraw(entry) : NULL;
}

bool receive_is_satisfied(void)
{
    return blocking && blocking->is_complete;
}

static COLD struct error *truncation(struct envelope message, int64_t bytes, int64_t capacity)
{
    struct error *error =
        error_new(MPI_ERR_TRUNCATE, "rank %d sent %lld bytes with tag %d, and the receive has room for %lld",
                  message.source, (long long)bytes, message.tag, (long long)capacity);
    error_cause(error, "message-truncated");
    return error_cure(error, "make the counts and datatypes of the send and the receive agree");
}

static NOINLINE struct error *check_whole_elements(struct envelope message, int64_t bytes,
                                                   const struct datatype *type)
{
    if (datatype_elements_in(type, bytes) >= 0)
        return NULL;
    struct error *error =
        error_new(MPI_ERR_TYPE,
                  "rank %d sent %lld bytes with tag %d, which end inside an element of the receive's type",
                  message.source, (long long)bytes, message.tag);
    return error_cure(error, "make the datatypes of the send and the receive agree");
}

void receive_begin(struct receive *receive, struct peer *sender, struct envelope message, int64_t bytes)
{
    int64_t capacity = buffer_bytes(&receive->data);
    if (unlikely(bytes > capacity)) {
        receive->request.error = truncation(message, bytes, capacity);
        bytes = capacity;
    } else if (unlikely(!receive->data.type->is_dense) && bytes < capacity) {
        receive->request.error = check_whole_elements(message, bytes, receive->data.type);
    }
    receive->sender = sender;
    receive->request.status.source = message.source;
    receive->request.status.tag = message.tag;
    receive->request.status.bytes = bytes;
}

void receive_store(struct receive *receive, int64_t offset, const void *piece, int64_t bytes,
                   enum stores stores)
{
    bytes = smaller(bytes, receive->request.status.bytes - offset);
    if (bytes <= 0)
        return;
    if (stores == STORES_MEMCPY)
        buffer_unpack(&receive->data, offset, piece, bytes);
    else
        payload_unpack(&receive->data, offset, piece, bytes);
}

void receive_whole(struct receive *receive, struct peer *sender, struct envelope message, const void *data,
                   int64_t bytes)
{
    receive_begin(receive, sender, message, bytes);
    payload_unpack(&receive->data, 0, data, receive->request.status.bytes);
    request_complete(&receive->request);
}

static void describe(struct request *request, struct wait *wait)
{
    const struct receive *receive = CONTAINER_OF(request, struct receive, request);
    const struct envelope *wanted = &receive->entry.envelope;
    if (!receive->sender) {
        team_describe(receive->team, wanted->source, wanted->tag, wait);
        return;
    }
    int process = receive->sender->link->process;
    wait_add_span(wait, process, process);
    sketch_add_transfer(wait, SUBJECT_RECEIVE, receive->team->context, process, request->status.tag);
}

static void cancel(struct request *request)
{
    struct receive *receive = CONTAINER_OF(request, struct receive, request);
    if (receive->sender)
        return;
    withdraw(&receive->entry);
    request->status.is_cancelled = true;
    request_complete(request);
}

static void destroy(struct request *request)
{
    struct receive *receive = CONTAINER_OF(request, struct receive, request);
    object_release(&receive->data.type->object);
    stock_return(&stock, receive);
}

static bool is_under_way(struct request *request)
{
    return CONTAINER_OF(request, struct receive, request)->sender != NULL;
}

static const struct request_type receive_type = {
    .describe = describe, .cancel = cancel, .is_under_way = is_under_way, .destroy = destroy};

struct receive *receive_new(const struct team *team, const struct buffer *data)
{
    struct receive *receive = stock_take(&stock, sizeof *receive);
    request_init(&receive->request, &receive_type, team->owner);
    receive->data = *data;
    receive->team = team;
    receive->sender = NULL;
    receive->is_lasting = false;
    object_retain(&data->type->object);
    return receive;
}

static NOINLINE void review(struct receive *receive)
{
    struct request *request = &receive->request;
    int source = receive->entry.envelope.source;
    if (request->is_held)
        request_resume(request);
    request->error = fate_check(receive->team, source);
    if (!request->error)
        return;
    bool may_be_held = receive->is_lasting && source == MPI_ANY_SOURCE && !request->on_complete;
    if (may_be_held && request->error->code == MPIX_ERR_PROC_FAILED) {
        request->error->code = MPIX_ERR_PROC_FAILED_PENDING;
        error_cure(request->error, "call MPIX_Comm_ack_failed, and wait again");
        request->is_held = true;
    } else {
        withdraw(&receive->entry);
    }
    request_complete(request);
}

void receive_review(void)
{
    for (struct list *at = posted.order.next, *next = NULL; at != &posted.order; at = next) {
        next = at->next;
        review(CONTAINER_OF(at, struct receive, entry.order));
    }
}

static void post(struct receive *receive, int source, int tag)
{
    struct envelope wanted = {receive->team->context, source, tag};
    struct arrival *arrival = arrival_find(wanted);
    if (arrival && !fate_hides_messages(wanted.context)) {
        arrival_claim(arrival);
        arrival_deliver(arrival, receive);
        return;
    }
    receive->entry.envelope = wanted;
    match_append(&posted, &receive->entry);
    if (unlikely(fate_is_clouded))
        review(receive);
}

static struct request *start(const struct team *team, int source, int tag, const struct buffer *data,
                             bool is_lasting)
{
    struct receive *receive = receive_new(team, data);
    receive->is_lasting = is_lasting;
    post(receive, source, tag);
    return &receive->request;
}

NOINLINE FLATTEN struct request *msg_irecv(const struct team *team, int source, int tag,
                                           const struct buffer *data)
{
    return start(team, source, tag, data, false);
}

struct request *msg_irecv_lasting(const struct team *team, int source, int tag, const struct buffer *data)
{
    return start(team, source, tag, data, true);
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
    receive.is_lasting = false;
    post(&receive, source, tag);
    blocking = &receive.request;
    request_wait(&receive.request);
    blocking = NULL;
    return request_take_outcome(&receive.request, status);
}
