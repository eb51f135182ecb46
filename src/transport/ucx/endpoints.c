#include "transport/ucx/endpoints.h"

#include <string.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/settings.h"

enum { PROMPT_MILLISECONDS = 20, REST_MILLISECONDS = 250 };

static struct list endpoints = {&endpoints, &endpoints};
static struct list errands = {&errands, &errands};
static struct list resting = {&resting, &resting}; /* between attempts, by their errand */
static int waiting_count;                          /* of flushes and closings */
static int64_t last_wiring;
static bool one_became_ready;

struct error *ucx_connect(const void *address, int bytes, struct endpoint **endpoint)
{
    struct endpoint *made = memory_zeroed(1, sizeof *made);
    made->address = memcpy(memory_alloc(bytes), address, bytes);
    made->first_attempt = clock_now();
    list_append(&endpoints, &made->link);
    list_append(&errands, &made->errand);
    *endpoint = made;
    return NULL;
}

static void on_broken(void *context, ucp_ep_h handle, ucs_status_t status)
{
    struct endpoint *endpoint = context;
    if (endpoint->state >= ENDPOINT_FAILED || !handle || handle != endpoint->handle)
        return;
    endpoint->state = ENDPOINT_FAILED;
    endpoint->failure = status;
    list_append(&errands, &endpoint->errand);
}

static void end_wiring(struct endpoint *endpoint, ucs_status_t status)
{
    waiting_count--;
    endpoint->is_flushing = false;
    if (status != UCS_OK) {
        on_broken(endpoint, endpoint->handle, status);
    } else if (endpoint->state == ENDPOINT_WIRING) {
        endpoint->state = ENDPOINT_READY;
        free(endpoint->address);
        endpoint->address = NULL;
        one_became_ready = true;
    }
}

static void on_flushed(void *request, ucs_status_t status, void *endpoint)
{
    ucx.request_free(request);
    end_wiring(endpoint, status);
}

static struct error *start_wiring(struct endpoint *endpoint)
{
    ucp_ep_params_t wishes = {.field_mask = UCP_EP_PARAM_FIELD_REMOTE_ADDRESS |
                                            UCP_EP_PARAM_FIELD_ERR_HANDLING_MODE |
                                            UCP_EP_PARAM_FIELD_ERR_HANDLER,
                              .address = endpoint->address,
                              .err_mode = UCP_ERR_HANDLING_MODE_PEER,
                              .err_handler = {on_broken, endpoint}};
    endpoint->state = ENDPOINT_WIRING;
    last_wiring = clock_now();
    ucx_hush(true);
    ucs_status_t status = ucx.ep_create(ucx_worker, &wishes, &endpoint->handle);
    struct error *error = status == UCS_OK ? NULL : ucx_error(status, "connect");
    ucx_hush(false);
    if (error) {
        endpoint->state = ENDPOINT_FAILED;
        endpoint->handle = NULL;
        return error;
    }

    ucp_request_param_t flush = {.op_attr_mask = UCP_OP_ATTR_FIELD_CALLBACK | UCP_OP_ATTR_FIELD_USER_DATA,
                                 .cb.send = on_flushed,
                                 .user_data = endpoint};
    waiting_count++;
    endpoint->is_flushing = true;
    ucs_status_ptr_t request = ucx.ep_flush_nbx(endpoint->handle, &flush);
    if (!UCS_PTR_IS_PTR(request))
        end_wiring(endpoint, UCS_PTR_STATUS(request));
    return NULL;
}

static void on_closed(void *request, ucs_status_t status, void *unused)
{
    (void)status;
    (void)unused;
    ucx.request_free(request);
    waiting_count--;
}

/* By force: the gentle way needs answers from a peer that may have left already. */
static void close_handle(struct endpoint *endpoint)
{
    ucp_request_param_t wishes = {.op_attr_mask = UCP_OP_ATTR_FIELD_CALLBACK | UCP_OP_ATTR_FIELD_FLAGS,
                                  .flags = UCP_EP_CLOSE_FLAG_FORCE,
                                  .cb.send = on_closed};
    ucp_ep_h handle = endpoint->handle;
    endpoint->handle = NULL;
    ucs_status_ptr_t request = handle ? ucx.ep_close_nbx(handle, &wishes) : NULL;
    waiting_count += UCS_PTR_IS_PTR(request);
}

/* False if the failure is final. */
static bool plan_another_attempt(struct endpoint *endpoint)
{
    int64_t now = clock_now();
    if (!endpoint->address || now - endpoint->first_attempt > settings.silence_seconds * SECOND)
        return false;
    close_handle(endpoint);
    endpoint->state = ENDPOINT_NEW;
    endpoint->next_attempt = now + REST_MILLISECONDS * MILLISECOND;
    list_append(&resting, &endpoint->errand);
    return true;
}

static void wake_the_rested(void)
{
    while (!list_is_empty(&resting)) {
        struct endpoint *endpoint = CONTAINER_OF(resting.next, struct endpoint, errand);
        if (endpoint->is_flushing || clock_now() < endpoint->next_attempt)
            return;
        list_remove(&endpoint->errand);
        list_append(&errands, &endpoint->errand);
    }
}

bool ucx_endpoints_attend(void (*on_failure)(struct endpoint *endpoint, struct error *error))
{
    wake_the_rested();
    bool has_changed = ucx_endpoints_need_attention();
    while (!list_is_empty(&errands)) {
        struct endpoint *endpoint = CONTAINER_OF(errands.next, struct endpoint, errand);
        list_remove(&endpoint->errand);
        struct error *error = endpoint->state == ENDPOINT_NEW ? start_wiring(endpoint)
                                                              : ucx_error(endpoint->failure, "reach it");
        if (error && plan_another_attempt(endpoint))
            error_free(error);
        else if (error)
            on_failure(endpoint, error);
    }
    one_became_ready = false;
    return has_changed;
}

bool ucx_endpoints_need_attention(void)
{
    return one_became_ready || !list_is_empty(&errands);
}

bool ucx_endpoints_are_waiting(void)
{
    return waiting_count > 0 || !list_is_empty(&resting);
}

bool ucx_endpoints_are_kept_waiting(void)
{
    return waiting_count > 0 && clock_now() - last_wiring > PROMPT_MILLISECONDS * MILLISECOND;
}

void ucx_disconnect(struct endpoint *endpoint)
{
    endpoint->state = ENDPOINT_CLOSED;
    list_remove(&endpoint->errand);
    free(endpoint->address);
    endpoint->address = NULL;
    close_handle(endpoint);
}

void ucx_endpoints_close(void)
{
    for (struct list *at = endpoints.next; at != &endpoints; at = at->next)
        ucx_disconnect(CONTAINER_OF(at, struct endpoint, link));
}

void ucx_endpoints_free(void)
{
    list_init(&errands);
    list_free_items(&endpoints);
}
