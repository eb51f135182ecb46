/* Talks to itself through the strict UCX, and breaks the rule that its argument names, or "none". */
#include <stdlib.h>
#include <string.h>

#include "transport/ucx/regions.h"

enum { BYTES = 4096 };

static const char *offence;
static char source[2 * BYTES], target[2 * BYTES];
static struct region *source_region, *target_region;
static int unfinished, received;

static bool commits(const char *name)
{
    return strcmp(offence, name) == 0;
}

static void expect(bool is_true, const char *what)
{
    if (!is_true)
        error_die(error_new(MPI_ERR_OTHER, "cannot %s", what));
}

static void on_end(void *request, ucs_status_t status, void *unused)
{
    (void)unused;
    expect(status == UCS_OK, "finish a request");
    ucx.request_free(request);
    unfinished--;
}

static ucs_status_t on_message(void *unused, const void *header, size_t header_bytes, void *data,
                               size_t bytes, const ucp_am_recv_param_t *facts)
{
    (void)unused;
    (void)header;
    (void)header_bytes;
    (void)facts;
    expect(bytes == BYTES && memcmp(data, source, BYTES) == 0, "receive what was sent");
    if (commits("nested-progress"))
        ucx.worker_progress(ucx_worker);
    received++;
    return UCS_OK;
}

static void start(ucs_status_ptr_t request)
{
    expect(!UCS_PTR_IS_ERR(request), "start a request");
    unfinished += request != NULL;
}

static void finish(int messages)
{
    while (unfinished > 0 || received < messages)
        if (ucx.worker_progress(ucx_worker) > 0 && commits("early-arm"))
            ucx.worker_arm(ucx_worker);
}

static ucp_ep_h connect_to_self(void)
{
    ucp_worker_attr_t facts = {.field_mask = UCP_WORKER_ATTR_FIELD_ADDRESS};
    expect(ucx.worker_query(ucx_worker, &facts) == UCS_OK, "get the address");
    ucp_ep_params_t wishes = {.field_mask = UCP_EP_PARAM_FIELD_REMOTE_ADDRESS, .address = facts.address};
    ucp_ep_h endpoint = NULL;
    expect(ucx.ep_create(ucx_worker, &wishes, &endpoint) == UCS_OK, "connect");
    ucx.worker_release_address(ucx_worker, facts.address);
    return endpoint;
}

static ucp_request_param_t request_in(const struct region *region)
{
    return (ucp_request_param_t){.op_attr_mask = UCP_OP_ATTR_FIELD_CALLBACK | UCP_OP_ATTR_FIELD_MEMH,
                                 .cb.send = on_end,
                                 .memh = region->handle};
}

/* The first send waits for the connection, so it is sure to be in flight afterwards. */
static void send_once(ucp_ep_h endpoint)
{
    ucp_request_param_t wishes = request_in(source_region);
    wishes.op_attr_mask |= UCP_OP_ATTR_FIELD_FLAGS;
    wishes.flags = commits("rendezvous") ? 0 : UCP_AM_SEND_FLAG_EAGER;
    if (commits("no-handle"))
        wishes.op_attr_mask &= ~UCP_OP_ATTR_FIELD_MEMH;
    if (commits("stale-handle"))
        ucx_unpin(source_region);
    start(ucx.am_send_nbx(endpoint, 0, NULL, 0, source + commits("send-outside"), BYTES, &wishes));
    if (commits("changed-buffer"))
        source[0]++;
    if (commits("unmap-sending"))
        ucx_unpin(source_region);
    finish(1);
}

static ucp_rkey_h key_for(ucp_ep_h endpoint, struct region *region)
{
    struct ticket *ticket = malloc(sizeof *ticket + TICKET_KEY_LIMIT);
    ucp_rkey_h key = NULL;
    expect(ucx_write_ticket(region, ticket), "pack a key");
    expect(ucx.ep_rkey_unpack(endpoint, ticket->key, &key) == UCS_OK, "unpack a key");
    free(ticket);
    return key;
}

static void read_once(ucp_ep_h endpoint)
{
    ucp_rkey_h key = key_for(endpoint, source_region);
    ucp_request_param_t wishes = request_in(target_region);
    start(ucx.get_nbx(commits("foreign-key") ? connect_to_self() : endpoint,
                      target + commits("read-into-outside"), BYTES,
                      (uintptr_t)source + commits("read-from-outside"), key, &wishes));
    if (commits("unmap-reading"))
        ucx_unpin(target_region);
    if (commits("destroy-key"))
        ucx.rkey_destroy(key);
    finish(1);
    expect(memcmp(source, target, BYTES) == 0, "read what is there");
    ucx.rkey_destroy(key);
}

static void put_once(ucp_ep_h endpoint)
{
    struct region *shown = source_region;
    if (!commits("put-forbidden"))
        expect(!ucx_pin(target, BYTES, ACCESS_SHOW, &shown), "map the target for others");
    ucp_rkey_h key = key_for(endpoint, shown);
    ucp_request_param_t wishes = request_in(source_region);
    memset(source, 'p', BYTES);
    start(
        ucx.put_nbx(endpoint, source, BYTES, (uintptr_t)shown->start + commits("put-outside"), key, &wishes));
    finish(1);
    expect(target[0] == 'k', "see that a put waits for a flush");
    if (commits("destroy-unflushed-key"))
        ucx.rkey_destroy(key);
    wishes.op_attr_mask &= ~UCP_OP_ATTR_FIELD_MEMH;
    start(ucx.ep_flush_nbx(endpoint, &wishes));
    finish(1);
    expect(memcmp(source, target, BYTES) == 0, "find what was put");
    ucx.rkey_destroy(key);
}

int main(int argc, char **argv)
{
    expect(argc == 2, "tell which rule to break");
    offence = argv[1];
    memset(source, 'k', sizeof source);
    expect(
        !ucx_worker_open((struct uplink){NETWORK_UCX_TCP, "lo"}, &(struct fabric_needs){.process_count = 1}),
        "start UCX");
    ucp_am_handler_param_t handler = {
        .field_mask = UCP_AM_HANDLER_PARAM_FIELD_ID | UCP_AM_HANDLER_PARAM_FIELD_CB, .cb = on_message};
    expect(ucx.worker_set_am_recv_handler(ucx_worker, &handler) == UCS_OK, "set a handler");
    expect(!ucx_pin(source, BYTES, ACCESS_READ_BY_OTHERS, &source_region), "map the source");
    expect(!ucx_pin(target, BYTES, ACCESS_READ_INTO, &target_region), "map the target");

    ucp_ep_h endpoint = connect_to_self();
    if (commits("freed-handle")) {
        setenv("STRICT_MINOR", "15", true);
        setenv("UCX_PROTO_ENABLE", "y", true);
    }
    send_once(endpoint);
    read_once(endpoint);
    put_once(endpoint);

    if (!commits("leak"))
        ucx_unpin_all();
    ucx_worker_close();
    return 0;
}
