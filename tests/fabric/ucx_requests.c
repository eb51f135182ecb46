/* Sends, reads, puts, flushes and closings. They end late and out of order, as they may on a card. A put ends
 * without having left: only a flush sends it. */
#include <stdlib.h>
#include <string.h>

#include "base/list.h"
#include "ucx_strict.h"

struct put {
    struct list link; /* among the unflushed ones, or those of a flush */
    struct key *key;
    uint64_t address;
    size_t bytes;
    char data[];
};

struct request {
    struct list link; /* among the ended ones */
    ucp_request_param_t asked;
    ucs_status_t status;
    struct mapping *mapping;
    struct key *key;
    struct list puts; /* of a flush */
    const void *sent;
    size_t sent_bytes;
    char sent_copy[];
};

static struct list ended = {&ended, &ended};
static struct list unflushed = {&unflushed, &unflushed};

static struct request *begin(const ucp_request_param_t *asked, const void *sent, size_t sent_bytes)
{
    require(asked->op_attr_mask & UCP_OP_ATTR_FIELD_CALLBACK, "a request has no callback");
    struct request *request = malloc(sizeof *request + sent_bytes);
    *request = (struct request){.asked = *asked, .sent = sent, .sent_bytes = sent_bytes};
    list_init(&request->puts);
    if (sent_bytes > 0)
        memcpy(request->sent_copy, sent, sent_bytes);
    return request;
}

static void count_use(struct request *request, int change)
{
    if (request->mapping)
        request->mapping->users += change;
    if (request->key)
        request->key->users += change;
}

static void retire_puts(struct request *flush)
{
    for (struct list *at = flush->puts.next; at != &flush->puts; at = at->next)
        ((struct put *)at)->key->users--;
    list_free_items(&flush->puts);
}

static void on_real_end(void *real, ucs_status_t status, void *context)
{
    struct request *request = context;
    REAL(ucp_request_free)(real);
    request->status = status;
    list_append(&ended, &request->link);
}

static ucp_request_param_t for_real(struct request *request)
{
    ucp_request_param_t wishes = request->asked;
    wishes.op_attr_mask |= UCP_OP_ATTR_FIELD_USER_DATA;
    wishes.cb.send = on_real_end;
    wishes.user_data = request;
    wishes.memh = request->mapping ? request->mapping->real : NULL;
    return wishes;
}

/* Of the requests that really end at once, half do not say so. */
static ucs_status_ptr_t answer(struct request *request, ucs_status_ptr_t real)
{
    if (UCS_PTR_IS_ERR(real) || (!real && toss())) {
        retire_puts(request);
        free(request);
        return real;
    }
    if (!real)
        list_append(&ended, &request->link);
    count_use(request, 1);
    return request;
}

ucs_status_ptr_t ucp_am_send_nbx(ucp_ep_h ep, unsigned id, const void *header, size_t header_length,
                                 const void *buffer, size_t count, const ucp_request_param_t *param)
{
    require(param->op_attr_mask & UCP_OP_ATTR_FIELD_FLAGS && param->flags & UCP_AM_SEND_FLAG_EAGER,
            "a send may turn into a rendezvous");
    struct mapping *mapping = mapping_of(param, buffer, count);
    struct request *request = begin(param, buffer, count);
    request->mapping = mapping;
    ucp_request_param_t wishes = for_real(request);
    return answer(request, REAL(ucp_am_send_nbx)(ep, id, header, header_length, buffer, count, &wishes));
}

/* From 1.22 on, the old protocols can neither read nor put. */
static bool lacks_remote_access(void)
{
    return is_set_to("UCX_PROTO_ENABLE", "n");
}

ucs_status_ptr_t ucp_get_nbx(ucp_ep_h ep, void *buffer, size_t count, uint64_t remote_addr, ucp_rkey_h rkey,
                             const ucp_request_param_t *param)
{
    if (lacks_remote_access())
        return UCS_STATUS_PTR(UCS_ERR_UNSUPPORTED);
    struct key *key = (struct key *)rkey;
    require(key->endpoint == ep, "a key is used on another endpoint");
    require(remote_addr >= key->start && remote_addr + count <= key->end,
            "a read strays from the remote region");
    struct request *request = begin(param, NULL, 0);
    request->mapping = mapping_of(param, buffer, count);
    request->key = key;
    ucp_request_param_t wishes = for_real(request);
    return answer(request, REAL(ucp_get_nbx)(ep, buffer, count, remote_addr, key->real, &wishes));
}

ucs_status_ptr_t ucp_put_nbx(ucp_ep_h ep, const void *buffer, size_t count, uint64_t remote_addr,
                             ucp_rkey_h rkey, const ucp_request_param_t *param)
{
    if (lacks_remote_access())
        return UCS_STATUS_PTR(UCS_ERR_UNSUPPORTED);
    struct key *key = (struct key *)rkey;
    require(key->endpoint == ep, "a key is used on another endpoint");
    require(remote_addr >= key->start && remote_addr + count <= key->end,
            "a put strays from the remote region");
    require(key->protection & UCP_MEM_MAP_PROT_REMOTE_WRITE, "a put goes to a region that forbids it");
    struct request *request = begin(param, buffer, count);
    request->mapping = mapping_of(param, buffer, count);

    struct put *put = malloc(sizeof *put + count);
    *put = (struct put){.key = key, .address = remote_addr, .bytes = count};
    memcpy(put->data, buffer, count);
    list_append(&unflushed, &put->link);
    key->users++;
    return answer(request, NULL);
}

/* The real flush that follows tells how they have fared. */
static void send_puts(ucp_ep_h ep, struct request *flush)
{
    for (struct list *at = unflushed.next, *next = NULL; at != &unflushed; at = next) {
        struct put *put = (struct put *)at;
        next = at->next;
        if (put->key->endpoint != ep)
            continue;
        list_remove(at);
        list_append(&flush->puts, at);
        ucs_status_ptr_t real = REAL(ucp_put_nbx)(ep, put->data, put->bytes, put->address, put->key->real,
                                                  &(ucp_request_param_t){0});
        if (UCS_PTR_IS_PTR(real))
            REAL(ucp_request_free)(real);
    }
}

ucs_status_ptr_t ucp_ep_flush_nbx(ucp_ep_h ep, const ucp_request_param_t *param)
{
    struct request *request = begin(param, NULL, 0);
    send_puts(ep, request);
    ucp_request_param_t wishes = for_real(request);
    return answer(request, REAL(ucp_ep_flush_nbx)(ep, &wishes));
}

ucs_status_ptr_t ucp_ep_close_nbx(ucp_ep_h ep, const ucp_request_param_t *param)
{
    struct request *request = begin(param, NULL, 0);
    ucp_request_param_t wishes = for_real(request);
    return answer(request, REAL(ucp_ep_close_nbx)(ep, &wishes));
}

void ucp_request_free(void *request)
{
    free(request);
}

unsigned requests_report(void)
{
    unsigned count = 0;
    for (struct list *at = ended.next, *next = NULL; at != &ended; at = next) {
        struct request *request = (struct request *)at;
        next = at->next;
        if (toss())
            continue;
        require(request->sent_bytes == 0 ||
                    memcmp(request->sent, request->sent_copy, request->sent_bytes) == 0,
                "a buffer is changed while it is being sent");
        list_remove(at);
        count_use(request, -1);
        retire_puts(request);
        request->asked.cb.send(request, request->status, request->asked.user_data);
        count++;
    }
    return count;
}

bool requests_are_unreported(void)
{
    return !list_is_empty(&ended);
}
