/* dial.h - reaching the relay of another host: by starting it with a remote shell, or where it runs already,
 * by calling at its doorway. */
#pragma once

#include <netdb.h>

#include "launch/relay/doorway.h"
#include "launch/relay/tool.h"

struct dial {
    /* Called once, maybe at once. Without an error, `fd` is ready for frames and is the callee's. */
    void (*on_outcome)(struct dial *dial, int fd, struct error *error);
    enum call_purpose purpose;
    int64_t patience; /* for the host to take a call; 0 for as long as a launch allows */

    const struct host *host;
    const char *start_program;
    struct tool shell; /* never started over TCP; the caller finishes it */
    struct addrinfo *addresses, *next_address;
    struct event *event; /* NULL unless an attempt is under way */
    struct evbuffer *heard;
    bool was_refused; /* the call failed, but the host has answered */
    bool had_no_route, is_repeat;
};

/* The first three members must be set. In a launch, what a short partition may have spoilt is tried twice. */
void dial_start(struct dial *dial, const struct plan *plan, int node);

/* There will be no outcome. */
void dial_cancel(struct dial *dial);
