/* Progress, and active messages, of which half are held back for later ones to overtake. */
#include <stdlib.h>
#include <string.h>

#include "base/list.h"
#include "ucx_strict.h"

struct held_message {
    struct list link;
    size_t bytes;
    char data[];
};

static ucp_am_handler_param_t handler;
static struct list held = {&held, &held};
static bool is_in_progress, last_progress_found_work;
static long overtakings;

static ucs_status_t on_message(void *unused, const void *header, size_t header_bytes, void *data,
                               size_t bytes, const ucp_am_recv_param_t *facts)
{
    (void)unused;
    if (header_bytes > 0 || toss()) {
        overtakings += !list_is_empty(&held);
        return handler.cb(handler.arg, header, header_bytes, data, bytes, facts);
    }
    struct held_message *message = malloc(sizeof *message + bytes);
    message->bytes = bytes;
    memcpy(message->data, data, bytes);
    list_append(&held, &message->link);
    return UCS_OK;
}

ucs_status_t ucp_worker_set_am_recv_handler(ucp_worker_h worker, const ucp_am_handler_param_t *param)
{
    handler = *param;
    ucp_am_handler_param_t own = *param;
    own.cb = on_message;
    return REAL(ucp_worker_set_am_recv_handler)(worker, &own);
}

static unsigned release_some(void)
{
    unsigned count = 0;
    for (struct list *at = held.next, *next = NULL; at != &held; at = next) {
        struct held_message *message = (struct held_message *)at;
        next = at->next;
        if (toss())
            continue;
        overtakings += at != held.next;
        list_remove(at);
        handler.cb(handler.arg, NULL, 0, message->data, message->bytes, &(ucp_am_recv_param_t){0});
        explicit_bzero(message->data, message->bytes); /* for whoever has kept the pointer */
        free(message);
        count++;
    }
    return count;
}

unsigned ucp_worker_progress(ucp_worker_h worker)
{
    require(!is_in_progress, "progress is called from a callback");
    is_in_progress = true;
    unsigned count = REAL(ucp_worker_progress)(worker);
    count += release_some();
    count += requests_report();
    is_in_progress = false;
    last_progress_found_work = count > 0;
    return count;
}

ucs_status_t ucp_worker_arm(ucp_worker_h worker)
{
    require(!last_progress_found_work, "the worker is armed before its events are drained");
    return list_is_empty(&held) && !requests_are_unreported() ? REAL(ucp_worker_arm)(worker) : UCS_ERR_BUSY;
}

/* The line shows a test that the layer was there, and had its way. */
void ucp_worker_destroy(ucp_worker_h worker)
{
    fprintf(stderr, "strict ucx: overtakings=%ld\n", overtakings);
    REAL(ucp_worker_destroy)(worker);
    list_free_items(&held);
}
