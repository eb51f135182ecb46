#include "launch/family/replies.h"

#include "base/list.h"
#include "base/memory.h"
#include "base/wrap.h"

struct kept_reply {
    struct list link;
    struct spawn_reply reply;
};

static struct asker {
    uint32_t next_serial;
    struct list replies;
} * askers; /* by node */

static const struct spawn_reply *reply_at(struct list *link)
{
    return &CONTAINER_OF(link, struct kept_reply, link)->reply;
}

static void open_books(int node_count)
{
    askers = memory_zeroed(node_count, sizeof *askers);
    for (int node = 0; node < node_count; node++) {
        askers[node].next_serial = WRAP_START;
        list_init(&askers[node].replies);
    }
}

static void forget_before(struct asker *asker, uint32_t serial)
{
    for (struct list *at = asker->replies.next, *next = NULL; at != &asker->replies; at = next) {
        next = at->next;
        if ((int32_t)(reply_at(at)->ticket.serial - serial) < 0) {
            list_remove(at);
            free(CONTAINER_OF(at, struct kept_reply, link));
        }
    }
}

bool replies_admit(struct spawn_ticket ticket, int node_count)
{
    if (!askers)
        open_books(node_count);
    struct asker *asker = &askers[ticket.node];
    if (ticket.serial != asker->next_serial)
        return false;
    asker->next_serial++;
    forget_before(asker, ticket.oldest_awaited);
    return true;
}

void replies_keep(const struct spawn_reply *reply)
{
    struct kept_reply *kept = memory_alloc(sizeof *kept);
    kept->reply = *reply;
    list_append(&askers[reply->ticket.node].replies, &kept->link);
}

const struct spawn_reply *replies_find(struct spawn_ticket ticket)
{
    const struct list *replies = &askers[ticket.node].replies;
    for (struct list *at = replies->next; at != replies; at = at->next)
        if (reply_at(at)->ticket.serial == ticket.serial)
            return reply_at(at);
    return NULL;
}
