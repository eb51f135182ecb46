#include "transport/ucx/ucx.h"

#include "base/clock.h"
#include "base/numbers.h"
#include "transport/ucx/endpoints.h"
#include "transport/ucx/regions.h"

enum {
    PACKET_ID = 0,
    /* UCX never says "not now", but queues without limit. Over TCP a send that does not end at once has met a
       full socket; a card may merely be waiting for its acknowledgement. */
    TCP_STARTED_SENDS = 1,
    RDMA_STARTED_SENDS = 32,
    CLOSING_SECONDS = 2,
};

/* It lives in an operation's `fabric_room`. */
struct __attribute__((may_alias)) flight {
    struct list link; /* among the ended ones */
    struct endpoint *endpoint;
    ucp_rkey_h key; /* unless it is a send */
    const char *action;
    int request_count;   /* that have not ended */
    ucs_status_t status; /* of the first that has failed */
};

_Static_assert(sizeof(struct flight) <= offsetof(struct operation, on_end),
               "a flight must fit in an operation");

static struct fabric_needs caller;
static ucp_address_t *own_address;
static int event_fd;
static int most_started_sends;
static int started_count;
static bool may_have_events, is_closing;

/* UCX may end an operation during any call, but the caller hears of it only in a poll. */
static struct list ended = {&ended, &ended};

static ucs_status_t on_message(void *unused, const void *header, size_t header_bytes, void *data,
                               size_t bytes, const ucp_am_recv_param_t *facts)
{
    (void)unused;
    (void)header;
    (void)header_bytes;
    /* Ranks send eagerly. For anything else, `data` is not the message. */
    if (likely(!is_closing && !(facts->recv_attr & UCP_AM_RECV_ATTR_FLAG_RNDV)))
        caller.on_packet(data, (int64_t)bytes);
    return UCS_OK;
}

static struct error *start_receiving(struct fabric_traits *traits)
{
    ucp_am_handler_param_t handler = {.field_mask = UCP_AM_HANDLER_PARAM_FIELD_ID |
                                                    UCP_AM_HANDLER_PARAM_FIELD_FLAGS |
                                                    UCP_AM_HANDLER_PARAM_FIELD_CB,
                                      .id = PACKET_ID,
                                      .flags = UCP_AM_FLAG_WHOLE_MSG,
                                      .cb = on_message};
    ucp_worker_attr_t facts = {.field_mask = UCP_WORKER_ATTR_FIELD_ADDRESS};
    ucs_status_t status = ucx.worker_set_am_recv_handler(ucx_worker, &handler);
    if (status == UCS_OK)
        status = ucx.worker_get_efd(ucx_worker, &event_fd);
    if (status == UCS_OK)
        status = ucx.worker_query(ucx_worker, &facts);
    if (status != UCS_OK)
        return ucx_error(status, "receive");
    own_address = facts.address;
    traits->address = facts.address;
    traits->address_bytes = (int)facts.address_length;
    return NULL;
}

static struct error *ucx_open(struct uplink uplink, const struct fabric_needs *needs,
                              struct fabric_traits *traits)
{
    bool is_tcp = uplink.network == NETWORK_UCX_TCP;
    caller = *needs;
    most_started_sends = is_tcp ? TCP_STARTED_SENDS : RDMA_STARTED_SENDS;
    /* Over TCP a read is answered in software, which aborts if the reader dies meanwhile. */
    bool has_reads = !is_tcp || !needs->outlives_peers;
    *traits = (struct fabric_traits){.longest_packet = is_tcp ? UCX_TCP_PACKET_BYTES : UCX_RDMA_PACKET_BYTES,
                                     .longest_read = has_reads ? GIB : 0,
                                     .reads_need_region = true,
                                     .emulates_rdma = is_tcp};
    struct error *error = ucx_worker_open(uplink, needs);
    return error ? error : start_receiving(traits);
}

static void end_request(struct flight *flight, ucs_status_t status)
{
    if (flight->status == UCS_OK)
        flight->status = status;
    if (--flight->request_count > 0)
        return;
    if (flight->key)
        ucx.rkey_destroy(flight->key);
    started_count--;
    list_append(&ended, &flight->link);
}

static void on_ended(void *request, ucs_status_t status, void *flight)
{
    ucx.request_free(request);
    end_request(flight, status);
}

/* With the region's handle, UCX has no cause to register anything by itself. */
static ucp_request_param_t prepare(struct operation *operation, struct endpoint *endpoint,
                                   struct region *region, ucp_rkey_h key, const char *action)
{
    struct flight *flight = (struct flight *)operation->fabric_room;
    *flight = (struct flight){.endpoint = endpoint, .key = key, .action = action, .request_count = 1};
    uint32_t handle_field = ucx_frees_handles ? 0 : UCP_OP_ATTR_FIELD_MEMH;
    return (ucp_request_param_t){.op_attr_mask =
                                     UCP_OP_ATTR_FIELD_CALLBACK | UCP_OP_ATTR_FIELD_USER_DATA | handle_field,
                                 .cb.send = on_ended,
                                 .user_data = flight,
                                 .memh = region->handle};
}

static COLD enum attempt fail(struct endpoint *endpoint, ucs_status_t status, const char *action)
{
    caller.on_failure(endpoint, ucx_error(status, action));
    return ATTEMPT_LATER;
}

static enum attempt ucx_send(struct endpoint *endpoint, const void *packet, int64_t bytes,
                             struct region *region, struct operation *operation)
{
    if (unlikely(endpoint->state != ENDPOINT_READY || endpoint->started_sends == most_started_sends))
        return ATTEMPT_LATER;
    ucp_request_param_t wishes = prepare(operation, endpoint, region, NULL, "send");
    wishes.op_attr_mask |= UCP_OP_ATTR_FIELD_FLAGS;
    wishes.flags = UCP_AM_SEND_FLAG_EAGER;
    ucs_status_ptr_t request = ucx.am_send_nbx(endpoint->handle, PACKET_ID, NULL, 0, packet, bytes, &wishes);
    if (likely(!request))
        return ATTEMPT_DONE;
    if (UCS_PTR_IS_ERR(request))
        return fail(endpoint, UCS_PTR_STATUS(request), "send");
    endpoint->started_sends++;
    started_count++;
    return ATTEMPT_STARTED;
}

/* 1.13 ignores the handle in a read or write and registers the buffer again, which a card may refuse. From
 * 1.22 on, there are no reads or writes at all under UCX_PROTO_ENABLE=n. */
static bool is_refusal(ucs_status_t status)
{
    return status == UCS_ERR_IO_ERROR || status == UCS_ERR_NO_MEMORY || status == UCS_ERR_EXCEEDS_LIMIT ||
           status == UCS_ERR_UNSUPPORTED;
}

/* Of a read or a write that UCX has not kept. */
static enum attempt end_at_once(struct flight *flight, ucs_status_t status)
{
    ucx.rkey_destroy(flight->key);
    if (status == UCS_OK)
        return ATTEMPT_DONE;
    return is_refusal(status) ? ATTEMPT_REFUSED : fail(flight->endpoint, status, flight->action);
}

/* NULL for "not now". */
static ucp_rkey_h unpack_key(struct endpoint *endpoint, const struct ticket *ticket)
{
    if (endpoint->state != ENDPOINT_READY)
        return NULL;
    ucp_rkey_h key = NULL;
    ucs_status_t status = ucx.ep_rkey_unpack(endpoint->handle, ticket->key, &key);
    if (status == UCS_OK)
        return key;
    fail(endpoint, status, "unpack a key");
    return NULL;
}

static enum attempt ucx_read(struct endpoint *endpoint, void *to, struct region *region,
                             const struct ticket *ticket, int64_t offset, int64_t bytes,
                             struct operation *operation)
{
    ucp_rkey_h key = unpack_key(endpoint, ticket);
    if (!key)
        return ATTEMPT_LATER;
    ucp_request_param_t wishes = prepare(operation, endpoint, region, key, "read");
    ucx_hush(true);
    ucs_status_ptr_t request =
        ucx.get_nbx(endpoint->handle, to, bytes, ticket->address + offset, key, &wishes);
    ucx_hush(false);
    if (!UCS_PTR_IS_PTR(request))
        return end_at_once(wishes.user_data, UCS_PTR_STATUS(request));
    started_count++;
    return ATTEMPT_STARTED;
}

/* A put ends when its buffer is free. Only a flush tells that the data has arrived, and the key must last
 * until then. */
static enum attempt ucx_write(struct endpoint *endpoint, const void *from, struct region *region,
                              const struct ticket *ticket, int64_t offset, int64_t bytes,
                              struct operation *operation)
{
    ucp_rkey_h key = unpack_key(endpoint, ticket);
    if (!key)
        return ATTEMPT_LATER;
    ucp_request_param_t wishes = prepare(operation, endpoint, region, key, "write");
    struct flight *flight = wishes.user_data;
    ucx_hush(true);
    ucs_status_ptr_t put = ucx.put_nbx(endpoint->handle, from, bytes, ticket->address + offset, key, &wishes);
    ucx_hush(false);
    if (UCS_PTR_IS_ERR(put))
        return end_at_once(flight, UCS_PTR_STATUS(put));
    flight->request_count += UCS_PTR_IS_PTR(put);

    wishes.op_attr_mask &= ~UCP_OP_ATTR_FIELD_MEMH;
    ucs_status_ptr_t flush = ucx.ep_flush_nbx(endpoint->handle, &wishes);
    started_count++;
    if (!UCS_PTR_IS_PTR(flush))
        end_request(flight, UCS_PTR_STATUS(flush));
    return ATTEMPT_STARTED;
}

static void report_end(struct flight *flight)
{
    struct operation *operation = CONTAINER_OF(flight, struct operation, fabric_room);
    list_remove(&flight->link);
    flight->endpoint->started_sends -= flight->key == NULL;
    operation->on_end(operation, flight->status == UCS_OK ? NULL : ucx_error(flight->status, flight->action));
}

static bool ucx_poll(void)
{
    may_have_events = ucx.worker_progress(ucx_worker) > 0;
    bool has_moved = may_have_events || !list_is_empty(&ended);
    while (!list_is_empty(&ended))
        report_end(CONTAINER_OF(ended.next, struct flight, link));
    return ucx_endpoints_attend(caller.on_failure) || has_moved;
}

static bool is_at_rest(void)
{
    return started_count == 0 && !ucx_endpoints_are_waiting();
}

/* The descriptor tells only of what comes after a poll that found nothing. */
static struct watch ucx_prepare_to_sleep(void)
{
    if (may_have_events || !list_is_empty(&ended) || ucx_endpoints_need_attention())
        return (struct watch){.has_news = true, .fd = -1};
    /* Over TCP it stays readable for as long as a peer has not answered a new connection. */
    if (ucx_endpoints_are_kept_waiting())
        return (struct watch){.fd = -1};
    ucs_status_t status = ucx.worker_arm(ucx_worker);
    return (struct watch){.has_news = status == UCS_ERR_BUSY,
                          .fd = status == UCS_OK ? event_fd : -1,
                          .is_reliable = status == UCS_OK && is_at_rest()};
}

/* Peers that close first look like failures, so UCX stays hushed until it is gone. */
static void ucx_close(void)
{
    is_closing = true;
    ucx_hush(true);
    ucx_endpoints_close();
    int64_t deadline = clock_now() + CLOSING_SECONDS * SECOND;
    while (!is_at_rest() && clock_now() < deadline)
        ucx.worker_progress(ucx_worker);
    ucx_unpin_all();
    ucx.worker_release_address(ucx_worker, own_address);
    ucx_worker_close();
    ucx_endpoints_free();
    ucx_hush(false);
}

const struct fabric ucx_fabric = {
    .probe = ucx_probe,
    .open = ucx_open,
    .close = ucx_close,
    .connect = ucx_connect,
    .disconnect = ucx_disconnect,
    .send = ucx_send,
    .read = ucx_read,
    .write = ucx_write,
    .pin = ucx_pin,
    .unpin = ucx_unpin,
    .write_ticket = ucx_write_ticket,
    .poll = ucx_poll,
    .prepare_to_sleep = ucx_prepare_to_sleep,
};
