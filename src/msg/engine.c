/* engine.c - starts and stops the engine, and hands each packet to the part that it is for. */
#include "base/counters.h"
#include "base/lock.h"
#include "base/settings.h"
#include "boot/boot.h"
#include "msg/arrival.h"
#include "msg/attendant.h"
#include "msg/credit.h"
#include "msg/foreign/lifelines.h"
#include "msg/foreign/ties.h"
#include "msg/inflow.h"
#include "msg/msg.h"
#include "msg/revocations.h"
#include "msg/send.h"
#include "transport/transports.h"

static NOINLINE void dispatch_other(struct peer *peer, const void *packet, int64_t length)
{
    switch ((enum packet_kind)((const struct packet *)packet)->kind) {
    case PACKET_SHORT:
        break;
    case PACKET_OPEN:
        arrival_on_open(peer, packet, length);
        break;
    case PACKET_MORE:
    case PACKET_DATA:
    case PACKET_OFFER:
        inflow_on_packet(peer, packet, length);
        break;
    case PACKET_CANCEL:
        arrival_on_cancel(peer, packet);
        break;
    case PACKET_ACCEPT:
    case PACKET_DONE:
    case PACKET_CANCELLED:
        send_on_answer(packet);
        break;
    case PACKET_REVOKE:
        revocations_on_note(packet);
        break;
    case PACKET_LEDGER:
        credit_on_note(peer, packet);
        break;
    case PACKET_CALL:
    case PACKET_ECHO:
        ties_on_note(peer, packet);
        break;
    }
}

static FLATTEN bool dispatch(struct link *link, const void *packet, int64_t length)
{
    /* Another thread may have gone to sleep on a probe for this very packet. */
    if (unlikely(lock_is_on))
        board_wake(job.slot);
    struct peer *peer = peer_of_link(link);
    if (likely(((const struct packet *)packet)->kind == PACKET_SHORT))
        return arrival_on_short(peer, packet, length);
    dispatch_other(peer, packet, length);
    return true;
}

struct error *msg_setup(void)
{
    peer_make_room();
    receive_setup();
    arrival_setup();
    struct error *error = credit_setup();
    return error ? error : transports_open(dispatch);
}

void msg_teardown(void)
{
    attendant_teardown();
    if (settings.prints_counters)
        counters_print(job.rank);
    lifelines_teardown();
    transports_close();
    arrival_teardown();
    receive_teardown();
    peer_teardown();
    revocations_teardown();
}
