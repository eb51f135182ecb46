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
#include "msg/outflow.h"
#include "msg/progress.h"
#include "msg/revocations.h"
#include "msg/stall.h"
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
    case PACKET_RECALL:
        arrival_on_recall(peer, packet);
        break;
    case PACKET_ACCEPT:
    case PACKET_DONE:
    case PACKET_CANCELLED:
        outflow_on_answer(packet);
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
        arrival_on_short(peer, packet, length);
    else
        dispatch_other(peer, packet, length);
    return !receive_is_satisfied();
}

struct error *msg_setup(void)
{
    peer_make_room();
    receive_setup();
    arrival_setup();
    struct error *error = credit_setup();
    return error ? error : transports_open(dispatch);
}

static bool is_flushed(struct condition *condition)
{
    (void)condition;
    for (struct list *at = peer_backlog.next; at != &peer_backlog; at = at->next)
        if (peer_awaits_backlog(CONTAINER_OF(at, struct peer, backlog)))
            return false;
    return true;
}

static void describe_backlog(struct condition *condition, struct wait *wait)
{
    (void)condition;
    for (struct list *at = peer_backlog.next; at != &peer_backlog; at = at->next) {
        int process = CONTAINER_OF(at, struct peer, backlog)->link->process;
        wait_add_span(wait, process, process);
    }
}

void msg_flush(void)
{
    ties_settle_all();
    progress_wait(&(struct condition){.holds = is_flushed, .describe = describe_backlog});
}

void msg_part(void)
{
    attendant_teardown();
    if (settings.prints_counters)
        counters_print(job.rank);
    lifelines_teardown();
    transports_part();
}

struct error *msg_rejoin(void)
{
    stall_doubt_endings();
    return transports_rejoin();
}

void msg_teardown(void)
{
    transports_close();
    arrival_teardown();
    receive_teardown();
    peer_teardown();
    revocations_teardown();
}
