/* receive.c - posted buffers, the messages that find none, and cxi's match entries, which both use up. */
#include <string.h>

#include "strict.h"

struct unexpected {
    struct list link;
    size_t bytes;
    char payload[];
};

static struct list posted = {&posted, &posted}, waiting = {&waiting, &waiting};
static size_t posted_count, waiting_count;

static struct operation *posted_at(struct list *at)
{
    return CONTAINER_OF(at, struct operation, posted_link);
}

/* The real provider aborts too, unless it is told to match in software. Nothing should rely on that. */
static void check_match_entries(void)
{
    if (profile->has_match_entries && posted_count + waiting_count > MATCH_ENTRIES)
        broken("match-entries", "LE resources not recovered: %zu posted buffers and %zu unexpected messages",
               posted_count, waiting_count);
}

static void retire(struct operation *receive)
{
    list_remove(&receive->posted_link);
    posted_count--;
}

static void land(const void *payload, size_t bytes)
{
    struct operation *receive = posted_at(posted.next);
    /* Whether it fits this time is luck. */
    if (receive->is_multiple && bytes > endpoint.min_multi_recv)
        broken("min-multi-recv", "a message of %zu bytes, with the minimum at %zu", bytes,
               endpoint.min_multi_recv);
    if (bytes > receive->bytes - receive->used)
        broken("truncation", "a message of %zu bytes, in a buffer of %zu", bytes, receive->bytes);
    /* Now and then a byte is skipped, so that messages lie at every alignment. */
    if (receive->is_multiple && bytes < receive->bytes - receive->used && chance_below(4) == 0)
        receive->used++;
    char *start = memcpy(receive->start + receive->used, payload, bytes);
    receive->used += bytes;
    receive->unread_count++;
    if (!receive->is_multiple || receive->bytes - receive->used < endpoint.min_multi_recv)
        retire(receive);
    queue_add(endpoint.receive_queue,
              (struct completion){receive, .start = receive->is_multiple ? start : NULL, .bytes = bytes});
}

void receive_arrival(const void *payload, size_t bytes)
{
    if (posted_count > 0) {
        land(payload, bytes);
        return;
    }
    struct unexpected *message = allocate(sizeof *message + bytes);
    message->bytes = bytes;
    memcpy(message->payload, payload, bytes);
    list_append(&waiting, &message->link);
    waiting_count++;
    check_match_entries();
}

static void land_waiting(void)
{
    for (struct list *at = waiting.next, *next = NULL; at != &waiting && posted_count > 0; at = next) {
        struct unexpected *message = (struct unexpected *)at;
        next = at->next;
        land(message->payload, message->bytes);
        list_remove(at);
        waiting_count--;
        free(message);
    }
}

ssize_t receive_post(const struct fi_msg *message, bool is_multiple)
{
    struct operation *receive = operation_begin(FI_RECV, message);
    if (posted_count == endpoint.receive_size || chance_below(16) == 0) {
        operation_discard(receive);
        return -FI_EAGAIN;
    }
    receive->is_multiple = is_multiple;
    list_append(&posted, &receive->posted_link);
    posted_count++;
    land_waiting();
    check_match_entries();
    return 0;
}

ssize_t receive_cancel(fid_t fid, void *context)
{
    for (struct list *at = posted.next; at != &posted; at = at->next) {
        struct operation *receive = posted_at(at);
        if (receive->context != context)
            continue;
        retire(receive);
        receive->is_cancelled = true;
        if (receive->unread_count == 0)
            queue_add(endpoint.receive_queue,
                      (struct completion){receive, .error = FI_ECANCELED, .is_release = true});
        return 0;
    }
    return -FI_ENOENT;
}

void receive_discard_all(void)
{
    list_free_items(&waiting);
    posted_count = waiting_count = 0;
}
