/* dial.h - reaching the relay of another host: by starting it with a remote shell, or where a site's launcher
 * has started it, by calling at its doorway. */
#pragma once

#include <netdb.h>

#include "launch/plan.h"
#include "launch/relay/tool.h"

struct dial {
    /* Called once, maybe at once. Without an error, `fd` is ready for frames and is the callee's. */
    void (*on_outcome)(struct dial *dial, int fd, struct error *error);

    const struct host *host;
    struct tool shell; /* never started over TCP; the caller finishes it */
    struct addrinfo *addresses, *next_address;
    struct event *event; /* NULL unless an attempt is under way */
    struct evbuffer *heard;
};

/* `on_outcome` must be set. */
void dial_start(struct dial *dial, const struct plan *plan, int node);

/* There will be no outcome. */
void dial_cancel(struct dial *dial);
