#include "launch/relay/outbox.h"

#include "launch/relay/journal.h"

static struct {
    struct channel *parent;
    struct journal reports;
    struct journal output;              /* and FRAME_DONE, which must not overtake it */
    const struct journal_entry *unsent; /* the first such, or NULL */
    int64_t in_flight;
} outbox;

/* Hearing these twice does no harm. */
static bool is_report(enum frame_kind kind)
{
    return kind == FRAME_FIRST_RANK || kind == FRAME_NOTICE || kind == FRAME_FAILURE ||
           kind == FRAME_NODE_LOST || kind == FRAME_NEWS || kind == FRAME_DEATH || kind == FRAME_PARTED ||
           kind == FRAME_SPAWN || kind == FRAME_ARRIVED;
}

static int64_t cost_of(const struct journal_entry *entry)
{
    return entry->kind == FRAME_OUTPUT ? piece_cost((int64_t)(entry->length - sizeof(struct piece_header)))
                                       : 0;
}

static void send_entry(const struct journal_entry *entry)
{
    channel_send(outbox.parent, entry->kind, entry->body, entry->length);
}

static void send_output(void)
{
    while (outbox.parent && outbox.unsent && outbox.in_flight < OUTPUT_WINDOW) {
        send_entry(outbox.unsent);
        outbox.in_flight += cost_of(outbox.unsent);
        outbox.unsent = outbox.unsent->next;
    }
}

void outbox_direct(struct channel *parent)
{
    outbox.parent = parent;
    for (const struct journal_entry *entry = outbox.reports.first; parent && entry; entry = entry->next)
        send_entry(entry);
    outbox.unsent = outbox.output.first;
    outbox.in_flight = 0;
    send_output();
}

void outbox_pass(enum frame_kind kind, struct evbuffer *body)
{
    size_t length = evbuffer_get_length(body);
    const void *bytes = evbuffer_pullup(body, -1);
    if (kind == FRAME_OUTPUT || kind == FRAME_DONE) {
        const struct journal_entry *entry = journal_add(&outbox.output, kind, bytes, length);
        if (!outbox.unsent)
            outbox.unsent = entry;
        send_output();
    } else {
        if (is_report(kind))
            journal_add(&outbox.reports, kind, bytes, length);
        if (outbox.parent)
            channel_send(outbox.parent, kind, bytes, length);
    }
    evbuffer_drain(body, length);
}

/* A parent repays whole pieces, in their order. */
void outbox_note_taken(int64_t cost)
{
    outbox.in_flight -= cost;
    while (cost > 0 && outbox.output.first) {
        cost -= cost_of(outbox.output.first);
        journal_drop_first(&outbox.output);
    }
    send_output();
}

void outbox_note_reply(struct evbuffer *reply)
{
    struct spawn_ticket ticket = {0};
    evbuffer_copyout(reply, &ticket, sizeof ticket);
    journal_drop_matches(&outbox.reports, FRAME_SPAWN, &ticket, sizeof ticket);
}
