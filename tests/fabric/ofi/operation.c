/* operation.c - a posted operation's buffer, region and context are the provider's until it completes. */
#include <string.h>

#include "strict.h"

enum { SCRIBBLE = 0xc7 };

static struct list operations = {&operations, &operations};
static size_t transmit_count;

static struct operation *operation_at(struct list *at)
{
    return CONTAINER_OF(at, struct operation, link);
}

static size_t context_bytes(void)
{
    if (endpoint.mode & FI_CONTEXT2)
        return sizeof(struct fi_context2);
    return endpoint.mode & FI_CONTEXT ? sizeof(struct fi_context) : 0;
}

static void take_context(void *context)
{
    if (context_bytes() == 0)
        return;
    if (!context)
        broken("context-missing", "the mode asks for %zu bytes", context_bytes());
    for (struct list *at = operations.next; at != &operations; at = at->next)
        if (operation_at(at)->context == context)
            broken("context-reused", "%p belongs to an operation in flight", context);
    memset(context, SCRIBBLE, context_bytes());
}

static uint64_t digest_of(const char *start, size_t bytes)
{
    uint64_t digest = 0;
    size_t at = 0;
    for (uint64_t word = 0; at + sizeof word <= bytes; at += sizeof word) {
        memcpy(&word, start + at, sizeof word);
        digest = digest * 31 + word;
    }
    for (; at < bytes; at++)
        digest = digest * 31 + start[at];
    return digest;
}

struct operation *operation_begin(uint64_t kind, const struct fi_msg *message)
{
    struct operation *operation = allocate(sizeof *operation);
    *operation = (struct operation){.kind = kind,
                                    .start = message->msg_iov->iov_base,
                                    .bytes = message->msg_iov->iov_len,
                                    .context = message->context};
    operation->region =
        region_for(operation->start, operation->bytes, message->desc ? *message->desc : NULL, kind);
    region_add_users(operation->region, 1);
    take_context(operation->context);
    if (kind & (FI_SEND | FI_WRITE))
        operation->digest = digest_of(operation->start, operation->bytes);
    transmit_count += kind != FI_RECV;
    list_init(&operation->posted_link);
    list_append(&operations, &operation->link);
    return operation;
}

void operation_discard(struct operation *operation)
{
    region_add_users(operation->region, -1);
    transmit_count -= operation->kind != FI_RECV;
    list_remove(&operation->posted_link);
    list_remove(&operation->link);
    free(operation);
}

void operation_end(struct operation *operation)
{
    const unsigned char *context = operation->context;
    for (size_t i = 0; i < context_bytes(); i++)
        if (context[i] != SCRIBBLE)
            broken("context-changed", "byte %zu of %p was written to in flight", i, operation->context);
    if (operation->kind & (FI_SEND | FI_WRITE) &&
        operation->digest != digest_of(operation->start, operation->bytes))
        broken("buffer-changed", "%zu bytes at %p were written to in flight", operation->bytes,
               operation->start);
    operation_discard(operation);
}

void operation_discard_all(void)
{
    for (struct list *at = operations.next, *next = NULL; at != &operations; at = next) {
        next = at->next;
        operation_discard(operation_at(at));
    }
}

size_t operation_transmit_count(void)
{
    return transmit_count;
}
