/* transmit.c - sends and reads, and both ends of their frames. */
#include <string.h>

#include "strict.h"

enum { MOST_RETRIES_WITHOUT_POLL = 100000 };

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
    if (result == 0 && !wire_send(to, frame, operation->start, kind == FI_SEND ? operation->bytes : 0))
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
    if (is_busy() || !wire_send(to, (struct frame){.kind = FRAME_MESSAGE}, start, bytes))
        return -FI_EAGAIN;
    return 0;
}

/* An inject is heard of only if it fails, and a read that was sent ends when its data comes. */
void transmit_on_sent(const struct frame *frame, int error)
{
    bool is_send = frame->kind == FRAME_MESSAGE && frame->operation;
    if (is_send || (error && frame->kind != FRAME_READ_DATA))
        queue_add(endpoint.transmit_queue, (struct completion){frame->operation, .error = error});
}

void transmit_on_frame(const struct frame *frame, size_t payload_bytes)
{
    const struct fi_rma_iov *source = &frame->source;
    switch (frame->kind) {
    case FRAME_MESSAGE:
        receive_arrival(frame + 1, payload_bytes);
        break;
    case FRAME_READ:
        wire_reply(frame, region_locate(source->key, source->addr, source->len), source->len);
        break;
    case FRAME_READ_DATA:
        memcpy(frame->operation->start, frame + 1, payload_bytes);
        queue_add(endpoint.transmit_queue, (struct completion){.operation = frame->operation});
        break;
    }
}
