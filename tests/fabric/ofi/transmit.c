/* transmit.c - sends and reads, and both ends of their frames. */
#include <string.h>

#include "strict.h"

enum { MOST_RETRIES_WITHOUT_POLL = 100000 };

static struct list reads = {&reads, &reads}; /* that await their data */

static void check_size(const char *rule, size_t bytes, size_t limit)
{
    if (bytes > limit)
        broken(rule, "%zu bytes, where %zu are allowed", bytes, limit);
}

/* Once it has said so, the provider stays busy until a completion queue is read. */
static bool is_busy(void)
{
    if (endpoint.refusals_since_poll == 0 && operation_transmit_count() <= endpoint.transmit_size &&
        chance_below(16) != 0)
        return false;
    if (++endpoint.refusals_since_poll > MOST_RETRIES_WITHOUT_POLL)
        broken("poll-to-retry", "-FI_EAGAIN was met %d times with no fi_cq_read", MOST_RETRIES_WITHOUT_POLL);
    return true;
}

static bool launch(struct operation *operation, fi_addr_t to, struct frame frame)
{
    static uint64_t last_serial;
    operation->peer = to;
    operation->serial = frame.serial = ++last_serial;
    if (!wire_send(to, frame, operation->start, operation->kind == FI_SEND ? operation->bytes : 0))
        return gone_is_known(to) && gone_take(operation);
    if (operation->kind == FI_READ)
        list_append(&reads, &operation->posted_link);
    return true;
}

/* The operation begins first, so that one that is put off is judged all the same. */
static ssize_t transmit(uint64_t kind, const struct fi_msg *message, struct frame frame)
{
    check_size("max-msg-size", message->msg_iov->iov_len, MAX_MSG_SIZE);
    fi_addr_t to = address_on_wire(message->addr);
    struct operation *operation = frame.operation = operation_begin(kind, message);
    bool needs_mapping = kind == FI_READ || operation->bytes > profile->inject_size;
    ssize_t result = is_busy() ? -FI_EAGAIN : 0;
    if (result == 0 && needs_mapping && region_refuses_to_map(operation->start, operation->bytes))
        result = -FI_ENOMEM;
    if (result == 0 && !launch(operation, to, frame))
        result = -FI_EAGAIN;
    if (result != 0)
        operation_discard(operation);
    return result;
}

ssize_t transmit_message(const struct fi_msg *message)
{
    return transmit(FI_SEND, message, (struct frame){.kind = FRAME_MESSAGE});
}

ssize_t transmit_read(const struct fi_msg *message, const struct fi_rma_iov *source)
{
    return transmit(FI_READ, message, (struct frame){.kind = FRAME_READ, .source = *source});
}

ssize_t transmit_inject(const void *start, size_t bytes, fi_addr_t address)
{
    check_size("inject-size", bytes, profile->inject_size);
    fi_addr_t to = address_on_wire(address);
    if (is_busy())
        return -FI_EAGAIN;
    bool is_sent = wire_send(to, (struct frame){.kind = FRAME_MESSAGE}, start, bytes);
    return is_sent || (gone_is_known(to) && gone_take(NULL)) ? 0 : -FI_EAGAIN;
}

/* An inject is heard of only if it fails, and a read ends when its data comes or its peer is gone. */
void transmit_on_sent(const struct frame *frame, int error)
{
    if (frame->kind == FRAME_MESSAGE && (frame->operation || error))
        queue_add(endpoint.transmit_queue,
                  (struct completion){frame->operation, .error = error ? profile->peer_error : 0});
}

static struct operation *read_at(struct list *at)
{
    return CONTAINER_OF(at, struct operation, posted_link);
}

void transmit_watch_reads(void)
{
    for (struct list *at = reads.next, *next = NULL; at != &reads; at = next) {
        next = at->next;
        if (gone_is_known(read_at(at)->peer))
            gone_end_read(read_at(at));
    }
}

static void land(const struct frame *frame, size_t payload_bytes)
{
    struct list *at = reads.next;
    while (at != &reads && read_at(at)->serial != frame->serial)
        at = at->next;
    if (at == &reads)
        return;
    list_remove(at);
    memcpy(read_at(at)->start, frame + 1, payload_bytes);
    queue_add(endpoint.transmit_queue, (struct completion){.operation = read_at(at)});
}

/* A reader's request may outlive it, and the region that was closed on its death. */
static void serve(const struct frame *frame)
{
    const struct fi_rma_iov *source = &frame->source;
    if (region_has_key(source->key) || !gone_is_certain(wire_insert(frame->reply_to)))
        wire_reply(frame, region_locate(source->key, source->addr, source->len), source->len);
}

void transmit_on_frame(const struct frame *frame, size_t payload_bytes)
{
    switch (frame->kind) {
    case FRAME_MESSAGE:
        receive_arrival(frame + 1, payload_bytes);
        break;
    case FRAME_READ:
        serve(frame);
        break;
    case FRAME_READ_DATA:
        land(frame, payload_bytes);
        break;
    }
}
