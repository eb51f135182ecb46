/* transmit.c - sends, reads and writes, and both ends of their frames. */
#include <string.h>

#include "strict.h"

enum { MOST_RETRIES_WITHOUT_POLL = 100000 };

static struct list awaiting = {&awaiting, &awaiting}; /* a reply */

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

/* As wire_send(). The card gives up on the message that STRICT_LOSE names, though its peer lives. */
static bool send_frame(fi_addr_t to, struct frame frame, const void *payload, size_t bytes)
{
    static long sent_count;
    const char *lost_one = getenv("STRICT_LOSE");
    bool is_message = frame.kind == FRAME_MESSAGE;
    bool is_lost = is_message && lost_one && sent_count + 1 == strtol(lost_one, NULL, 10);
    if (is_lost)
        transmit_on_sent(&frame, FI_EIO);
    else if (!wire_send(to, frame, payload, bytes))
        return false;
    sent_count += is_message;
    return true;
}

static bool launch(struct operation *operation, fi_addr_t to, struct frame frame)
{
    static uint64_t last_serial;
    operation->peer = to;
    operation->serial = frame.serial = ++last_serial;
    if (!send_frame(to, frame, operation->start, operation->kind == FI_READ ? 0 : operation->bytes))
        return gone_is_known(to) && gone_take(operation);
    if (frame.wants_reply)
        list_append(&awaiting, &operation->posted_link);
    return true;
}

/* The operation begins first, so that one that is put off is judged all the same. */
static ssize_t transmit(uint64_t kind, const struct fi_msg *message, struct frame frame)
{
    check_size("max-msg-size", message->msg_iov->iov_len, MAX_MSG_SIZE);
    fi_addr_t to = address_on_wire(message->addr);
    struct operation *operation = frame.operation = operation_begin(kind, message);
    bool needs_mapping = kind != FI_SEND || operation->bytes > profile->inject_size;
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
    /* Only 256 untagged messages can wait for their receivers to fetch the rest. */
    if (profile->has_rendezvous_threshold)
        check_size("eager-limit", message->msg_iov->iov_len, eager_limit);
    return transmit(FI_SEND, message, (struct frame){.kind = FRAME_MESSAGE});
}

ssize_t transmit_read(const struct fi_msg *message, const struct fi_rma_iov *source)
{
    return transmit(FI_READ, message,
                    (struct frame){.kind = FRAME_READ, .span = *source, .wants_reply = true});
}

ssize_t transmit_write(const struct fi_msg *message, const struct fi_rma_iov *target, uint64_t flags)
{
    struct frame frame = {.kind = FRAME_WRITE, .span = *target, .wants_reply = flags & FI_DELIVERY_COMPLETE};
    return transmit(FI_WRITE, message, frame);
}

ssize_t transmit_inject(const void *start, size_t bytes, fi_addr_t address)
{
    check_size("inject-size", bytes, profile->inject_size);
    fi_addr_t to = address_on_wire(address);
    if (is_busy())
        return -FI_EAGAIN;
    bool is_sent = send_frame(to, (struct frame){.kind = FRAME_MESSAGE}, start, bytes);
    return is_sent || (gone_is_known(to) && gone_take(NULL)) ? 0 : -FI_EAGAIN;
}

/* An inject is heard of at most if it fails. What awaits a reply ends with that, or when its peer is gone. */
void transmit_on_sent(const struct frame *frame, int error)
{
    bool is_reported = frame->operation || (error && !profile->hides_failed_injects);
    if (frame->kind != FRAME_REPLY && !frame->wants_reply && is_reported)
        queue_add(endpoint.transmit_queue,
                  (struct completion){frame->operation, .error = error ? profile->peer_error : 0});
}

static struct operation *awaiting_at(struct list *at)
{
    return CONTAINER_OF(at, struct operation, posted_link);
}

void transmit_watch_replies(void)
{
    for (struct list *at = awaiting.next, *next = NULL; at != &awaiting; at = next) {
        next = at->next;
        if (gone_is_known(awaiting_at(at)->peer))
            gone_end_awaiting(awaiting_at(at));
    }
}

static void land(const struct frame *frame, size_t payload_bytes)
{
    struct list *at = awaiting.next;
    while (at != &awaiting && awaiting_at(at)->serial != frame->serial)
        at = at->next;
    if (at == &awaiting)
        return;
    list_remove(at);
    memcpy(awaiting_at(at)->start, frame + 1, payload_bytes);
    queue_add(endpoint.transmit_queue, (struct completion){.operation = awaiting_at(at)});
}

/* A reader's request may outlive it, and the region that was closed on its death. */
static void serve(const struct frame *frame)
{
    const struct fi_rma_iov *source = &frame->span;
    if (region_has_key(source->key) || !gone_is_certain(wire_insert(frame->reply_to)))
        wire_reply(frame, region_locate(source, FI_REMOTE_READ), source->len);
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
    case FRAME_WRITE:
        writes_hold(frame, payload_bytes);
        break;
    case FRAME_REPLY:
        land(frame, payload_bytes);
        break;
    }
}
