#include "msg/bundled.h"

#include "base/lock.h"
#include "boot/boot.h"
#include "msg/credit.h"
#include "msg/outflow.h"

NOINLINE bool bundled_add(struct send *send)
{
    struct peer *peer = send->peer;
    const struct transport *transport = peer->link->transport;
    if (send->stage != STAGE_NEW || send->mode != SEND_STANDARD ||
        credit_cost(send->bytes) > peer->account.credit)
        return false;
    struct short_packet *packet =
        transport->reserve_in_bundle(peer->link, (int64_t)sizeof *packet + send->bytes);
    if (!packet)
        return false;
    *packet = (struct short_packet){{.kind = PACKET_SHORT, .token = send->mark}, send->envelope};
    buffer_pack(&send->data, 0, packet + 1, send->bytes);
    transport->commit_to_bundle();
    peer->account.credit -= credit_cost(send->bytes);

    send->sent = send->bytes;
    send->stage = STAGE_BUNDLED;
    list_remove(&send->queue);
    list_append(&peer->bundled, &send->queue);
    peer_mark_backlog(peer);
    /* Another thread may be asleep on a request that this send is a part of. */
    if (unlikely(lock_is_on))
        board_wake(job.slot);
    return true;
}

NOINLINE bool bundled_complete(struct peer *peer)
{
    if (list_is_empty(&peer->bundled) || !peer->link->transport->send_bundle(peer->link))
        return false;
    while (!list_is_empty(&peer->bundled))
        outflow_see_off(CONTAINER_OF(list_take_first(&peer->bundled), struct send, queue));
    return true;
}
