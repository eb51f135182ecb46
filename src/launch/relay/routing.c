#include "launch/relay/routing.h"

#include <string.h>

#include "launch/lookup.h"
#include "launch/relay/below.h"

bool routing_concerns(enum frame_kind kind)
{
    return kind == FRAME_PUT || kind == FRAME_ADD || kind == FRAME_GET || kind == FRAME_VALUE;
}

static void answer(const struct value_header *header, const struct value *value, void *asker)
{
    struct evbuffer *body = lookup_encode(header, value);
    below_forward(asker, FRAME_VALUE, evbuffer_pullup(body, -1), evbuffer_get_length(body));
    evbuffer_free(body);
}

static void ask_home(const struct value_header *header)
{
    struct branch *branch = below_find(header->home);
    if (!branch || branch->lost_count < branch->node_count) {
        below_forward(branch, FRAME_GET, header, sizeof *header);
        return;
    }
    struct evbuffer *missing = lookup_encode(header, NULL);
    lookup_deliver(missing);
    evbuffer_free(missing);
}

void routing_take(struct branch *sender, enum frame_kind kind, const void *bytes, size_t length)
{
    if (kind == FRAME_VALUE) {
        struct evbuffer *body = evbuffer_new();
        evbuffer_add(body, bytes, length);
        lookup_deliver(body);
        evbuffer_free(body);
        return;
    }
    struct value_header header;
    memcpy(&header, bytes, sizeof header);
    if (kind != FRAME_GET)
        below_forward(below_find(header.home), kind, bytes, length);
    else if (lookup_await(&header, answer, sender))
        ask_home(&header);
}

static void ask_if_through(const struct value_header *header, void *branch)
{
    if (below_find(header->home) == branch)
        ask_home(header);
}

void routing_ask_again(struct branch *branch)
{
    lookup_each_awaited(ask_if_through, branch);
}
