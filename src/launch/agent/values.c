#include "launch/agent/values.h"

#include <libelf.h>
#include <string.h>

#include "launch/agent/node.h"

static struct keystore own;
static void (*on_fence_passed)(void);

int values_home_of(const char *key)
{
    return (int)(elf_gnu_hash(key) % this_node.plan.nodes.node_count);
}

static struct value_header header_of(int home, const char *key)
{
    struct value_header header = {.home = home};
    snprintf(header.key, sizeof header.key, "%s", key);
    return header;
}

static void send_value(enum frame_kind kind, const struct value_header *header, const struct value *value)
{
    struct evbuffer *body = lookup_encode(header, value);
    channel_pass(&this_node.channel, kind, body);
    evbuffer_free(body);
}

static void store(enum frame_kind kind, const char *key, const void *bytes, size_t length)
{
    const struct value *earlier = keystore_get(&own, key);
    if (kind == FRAME_PUT || !earlier) {
        keystore_put(&own, key, bytes, length);
        return;
    }
    int sum = 0;
    memcpy(&sum, bytes, sizeof sum);
    sum += *(const int *)earlier->bytes;
    keystore_put(&own, key, &sum, sizeof sum);
}

static void write_home(enum frame_kind kind, int home, const char *key, const void *bytes, size_t length)
{
    struct value_header header = header_of(home, key);
    if (home == this_node.number)
        store(kind, key, bytes, length);
    else
        send_value(kind, &header, &(struct value){length, (char *)bytes});
}

void values_put(int home, const char *key, const void *bytes, size_t length)
{
    write_home(FRAME_PUT, home, key, bytes, length);
}

void values_add(int home, const char *key, int amount)
{
    write_home(FRAME_ADD, home, key, &amount, sizeof amount);
}

void values_get(int home, const char *key, lookup_callback *callback, void *context)
{
    struct value_header header = header_of(home, key);
    if (home == this_node.number)
        callback(&header, keystore_get(&own, key), context);
    else if (lookup_await(&header, callback, context))
        send_value(FRAME_GET, &header, NULL);
}

void values_settle(const char *key, const void *bytes, size_t length, lookup_callback *callback,
                   void *context)
{
    struct value_header header = header_of(HOME_AT_LAUNCHER, key);
    if (lookup_await(&header, callback, context))
        send_value(FRAME_GET, &header, &(struct value){length, (char *)bytes});
}

void values_fence(void (*on_passed)(void))
{
    on_fence_passed = on_passed;
    channel_send(&this_node.channel, FRAME_FENCE, NULL, 0);
}

static void serve(enum frame_kind kind, struct evbuffer *body)
{
    struct value_header header;
    evbuffer_remove(body, &header, sizeof header);
    if (kind == FRAME_GET)
        send_value(FRAME_VALUE, &header, keystore_get(&own, header.key));
    else
        store(kind, header.key, evbuffer_pullup(body, -1), evbuffer_get_length(body));
}

void values_take_frame(enum frame_kind kind, struct evbuffer *body)
{
    if (kind == FRAME_FENCE_PASSED) {
        lookup_forget();
        on_fence_passed();
    } else if (kind == FRAME_VALUE) {
        lookup_deliver(body);
    } else {
        serve(kind, body);
    }
}
