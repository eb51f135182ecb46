#include "msg/outgoing.h"

#include "base/wrap.h"

struct list outgoing_awaiting = {&outgoing_awaiting, &outgoing_awaiting};
uint64_t outgoing_last_mark = WRAP_START + 1;

static int find_in_queue(struct list *queue, send_filter *concerns, void *asker)
{
    for (struct list *at = queue->next; at != queue; at = at->next) {
        const struct send *send = CONTAINER_OF(at, struct send, queue);
        if (concerns(asker, send->envelope.context, send->peer->link->process))
            return send->peer->link->process;
    }
    return -1;
}

int outgoing_find_unfinished(send_filter *concerns, void *asker)
{
    int process = find_in_queue(&outgoing_awaiting, concerns, asker);
    for (struct list *at = peer_backlog.next; process < 0 && at != &peer_backlog; at = at->next) {
        struct peer *peer = CONTAINER_OF(at, struct peer, backlog);
        process = find_in_queue(&peer->sends, concerns, asker);
        if (process < 0)
            process = find_in_queue(&peer->streams, concerns, asker);
        if (process < 0)
            process = find_in_queue(&peer->bundled, concerns, asker);
    }
    return process;
}
