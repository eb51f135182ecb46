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

static void answer_all(const struct value_header *header, const struct value *value)
{
    struct evbuffer *body = lookup_encode(header, value);
    lookup_deliver(body);
    evbuffer_free(body);
}

static const struct value *keep_first(const char *key, const char *proposal, size_t length)
{
    static struct keystore settled;
    if (length > 0 && !keystore_get(&settled, key))
        keystore_put(&settled, key, proposal, length);
    return keystore_get(&settled, key);
}

/* `question` is the body of a FRAME_GET, which begins with `header`. */
static void ask_home(const struct value_header *header, const char *question, size_t length)
{
    struct branch *branch = below_find(header->home);
    if (header->home == HOME_AT_LAUNCHER && below.plan->depth == 0)
        answer_all(header, keep_first(header->key, question + sizeof *header, length - sizeof *header));
    else if (branch && branch->lost_count >= branch->node_count)
        answer_all(header, NULL);
    else
        below_forward(branch, FRAME_GET, question, length);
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
        ask_home(&header, bytes, length);
}

static void ask_if_through(const struct value_header *header, void *branch)
{
    if (below_find(header->home) == branch)
        ask_home(header, (const char *)header, sizeof *header);
}

void routing_ask_again(struct branch *branch)
{
    lookup_each_awaited(ask_if_through, branch);
}
