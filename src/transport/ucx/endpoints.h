/* endpoints.h - connections to other processes.
 *
 * UCX takes sends for a connection that is not there yet, and keeps them until it is polled again. So an
 * endpoint is first flushed, which ends with the handshake, and only then given anything. Until then
 * nothing can be lost, so a failure is met with new attempts for as long as the agents would sit out a break.
 */
#pragma once

#include "base/list.h"
#include "transport/ucx/worker.h"

enum endpoint_state { ENDPOINT_NEW, ENDPOINT_WIRING, ENDPOINT_READY, ENDPOINT_FAILED, ENDPOINT_CLOSED };

struct endpoint {
    struct list link;
    struct list errand; /* its place among those that are to be connected, or to have a failure reported */
    enum endpoint_state state;
    ucp_ep_h handle;
    void *address; /* until it is connected */
    int64_t first_attempt, next_attempt;
    bool is_flushing;
    ucs_status_t failure;
    int started_sends;
};

/* As `connect` in fabric.h. The work is left to ucx_endpoints_attend(), since UCX may be calling us now. */
struct error *ucx_connect(const void *address, int bytes, struct endpoint **endpoint);

/* As `disconnect` in fabric.h. Not from within a poll. */
void ucx_disconnect(struct endpoint *endpoint);

/* Connects the new endpoints and reports those that have failed. Says whether anything has changed. */
bool ucx_endpoints_attend(void (*on_failure)(struct endpoint *endpoint, struct error *error));

bool ucx_endpoints_need_attention(void);

/* Whether one is still being connected or closed. */
bool ucx_endpoints_are_waiting(void);

/* Whether that has been so for long. */
bool ucx_endpoints_are_kept_waiting(void);

/* Starts to close them all, which cancels what is in flight. */
void ucx_endpoints_close(void);

/* After the worker is gone. */
void ucx_endpoints_free(void);
