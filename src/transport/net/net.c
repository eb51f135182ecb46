/* net.c - packets over a fabric: in order, only from ranks of this job and of those it has met, and
 * never more than a receiver has room for.
 *
 * Room is a second credit, apart from the engine's. Every packet spends from a window, which returns when the
 * receiver has taken the packet off the fabric, matched or not. The windows of all peers together fit into
 * the posted buffers and the completion queue, so a card never has to keep a message for us.
 */
#include "transport/net/net.h"

#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/counters.h"
#include "base/memory.h"
#include "base/numbers.h"
#include "base/settings.h"
#include "boot/boot.h"
#include "transport/jobs.h"
#include "transport/net/accesses.h"
#include "transport/net/bundles.h"
#include "transport/net/bursts.h"
#include "transport/net/choice.h"
#include "transport/net/exposures.h"
#include "transport/net/greetings.h"
#include "transport/net/minder.h"
#include "transport/net/networks.h"
#include "transport/net/outages.h"
#include "transport/net/pins.h"
#include "transport/net/readings.h"
#include "transport/net/slots.h"
#include "transport/net/tallies.h"
#include "transport/net/words.h"

enum {
    SMALLEST_WINDOW = 2 * KIB,
    LARGEST_WINDOW = MIB,
    SHARED_BYTES = 4 * MIB,
    LENT_BYTES = 4 * MIB,
    WORDS_IN_FLIGHT = 8, /* of one peer's ledger, which spend no window */
    /* Room is kept for so many peers. If more write at once to a rank that computes, the fabric holds them
       back. */
    MOST_PEERS_WITH_ROOM = 16384,
    /* The same for processes of other jobs, which come out of what there is to lend. */
    GUESTS_WITH_ROOM = 64,
    LEAST_LENT_BYTES = MIB,
    LONGEST_ENGINE_HEADER = 64,
    POLLS_PER_LOOK_AT_CLOCK = 256,
};

struct early_packet {
    struct list link;
    int64_t bytes;
    struct frame frame; /* and the rest of the bytes */
};

static packet_handler *handler;
static struct ledger windows;
static enum network open_network = NETWORK_COUNT;
static bool is_on_loopback;
static bool are_sends_costly; /* each is a system call */
static bool is_polling;

static struct {
    struct slot *slot;
    int64_t bytes;
} reserved;

/* Between two jobs, a frame shows that its sender knows both keys. */
static void open_window(struct net_link *link)
{
    link->key = job.key;
    if (jobs_is_foreign(link->link.process)) {
        link->key += jobs_owner_of(link->link.process)->key;
        ledger_open_guest(&windows, &link->window, SMALLEST_WINDOW);
    } else {
        ledger_open(&windows, &link->window);
    }
}

static struct link *net_link_to(int process)
{
    bundles_send_all();
    struct net_link *link = links_find(process);
    if (unlikely(!link->link.transport)) {
        link->link = (struct link){.transport = &net_transport, .process = process};
        link->link.store_race.is_warm = true; /* no other core reads a slot */
        list_init(&link->early);
        list_init(&link->talkative);
        list_init(&link->bundle.filling);
        list_init(&link->readings);
        list_init(&link->awaited);
        memset(link->words, -1, sizeof link->words);
        open_window(link);
    }
    return &link->link;
}

static struct room net_reserve(struct link *base, int64_t least, int64_t most)
{
    struct net_link *link = net_link_of(base);
    if (!bundles_send(base) || !greetings_allow(link))
        return (struct room){0};
    int64_t wanted = smaller(most + (int64_t)sizeof(struct frame), fabric_traits.longest_packet & -8);
    int64_t affordable = link->window.credit < SMALLEST_COST ? 0 : link->window.credit & -8;
    if (unlikely(wanted > affordable) && !link->is_cramped) {
        link->is_cramped = true;
        counters.window_stalls++;
    }
    reserved.slot = slots_find(link, smaller(wanted, affordable));
    if (!reserved.slot)
        return (struct room){0};
    reserved.bytes =
        smaller(smaller(wanted, affordable), reserved.slot->bytes) - (int64_t)sizeof(struct frame);
    if (reserved.bytes < least)
        return (struct room){0};
    return (struct room){(struct frame *)reserved.slot->start + 1, reserved.bytes};
}

/* The room that a poll has used up is posted again only at its end. */
static int64_t window_to_return(const struct net_link *link)
{
    return are_sends_costly && !is_polling ? ledger_returnable(&windows, &link->window) : 0;
}

static bool net_commit(struct link *base)
{
    struct net_link *link = net_link_of(base);
    struct frame *frame = (struct frame *)reserved.slot->start;
    int64_t padding = -reserved.bytes & 7;
    int64_t bytes = (int64_t)sizeof *frame + reserved.bytes + padding;
    *frame = (struct frame){link->key, job.rank, FRAME_PACKET, padding, link->is_cramped, .amount = 0};
    int64_t returned = window_to_return(link);
    frame->sequence = link->next_sent;
    frame->returned = (int32_t)returned;
    if (!slots_send(reserved.slot, link, bytes))
        return false;
    link->next_sent++;
    link->tally.sent++;
    link->is_cramped = false;
    link->window.credit -= frame_cost(bytes);
    link->window.owed -= returned;
    if (are_sends_costly)
        bursts_note_activity(clock_now());
    return true;
}

/* The rest of a poll could not go on with the transport lent to the minder. */
static void *net_reserve_in_bundle(struct link *link, int64_t bytes)
{
    return is_polling ? NULL : bundles_reserve(net_link_of(link), bytes);
}

static void deliver(struct net_link *link, const struct frame *frame, int64_t bytes)
{
    link->next_due++;
    int64_t content_bytes = bytes - (int64_t)sizeof *frame - frame->padding;
    if (frame->kind == FRAME_BUNDLE)
        bundles_unpack(link, frame + 1, content_bytes, handler);
    else
        handler(&link->link, frame + 1, content_bytes);
    ledger_repay(&windows, &link->window, frame_cost(bytes));
    if (unlikely(frame->is_cramped))
        ledger_lend(&windows, &link->window, larger(frame_cost(bytes), SMALLEST_WINDOW));
}

static struct early_packet *early_at(struct list *at)
{
    return CONTAINER_OF(at, struct early_packet, link);
}

/* There are no more of them than fit in the link's window. */
static void keep_for_later(struct net_link *link, const void *framed, int64_t bytes)
{
    struct early_packet *packet = memory_alloc(offsetof(struct early_packet, frame) + bytes);
    packet->bytes = bytes;
    memcpy((char *)packet + offsetof(struct early_packet, frame), framed, bytes);
    struct list *before = link->early.prev;
    while (before != &link->early && (int32_t)(early_at(before)->frame.sequence - packet->frame.sequence) > 0)
        before = before->prev;
    list_append(before->next, &packet->link);
}

static void deliver_kept(struct net_link *link)
{
    for (struct list *at = link->early.next, *next = NULL; at != &link->early; at = next) {
        struct early_packet *packet = early_at(at);
        if (packet->frame.sequence != link->next_due)
            return;
        next = at->next;
        list_remove(at);
        deliver(link, &packet->frame, packet->bytes);
        free(packet);
    }
}

/* The process that a frame comes from, or -1 for a stranger. */
static int sender_of(const struct frame *frame)
{
    if (unlikely(frame->source < 0))
        return -1;
    if (likely(frame->key == job.key))
        return frame->source < job.size ? frame->source : -1;
    const struct other_job *other = jobs_find(frame->key - job.key);
    return other && frame->source < other->size ? other->first + frame->source : -1;
}

static void on_packet(const void *framed, int64_t bytes)
{
    struct frame frame = {.source = -1};
    if (likely(bytes >= (int64_t)sizeof frame))
        memcpy(&frame, framed, sizeof frame);
    int sender = sender_of(&frame);
    if (unlikely(sender < 0)) {
        counters.foreign_packets++;
        return;
    }
    struct net_link *link = net_link_of(net_link_to(sender));
    if (unlikely(link->state == LINK_FORGOTTEN))
        return;
    if (unlikely(!frame_is_sound(&frame, bytes))) {
        outages_begin_on_damage(link);
        return;
    }
    if (unlikely(frame.kind == FRAME_HELLO)) {
        greetings_answer(link, (const char *)framed + sizeof frame, bytes - (int64_t)sizeof frame);
        return;
    }
    link->greeting.is_over = true; /* anything else follows a round trip */
    if (unlikely(frame.kind == FRAME_WELCOME))
        return;
    if (unlikely(frame.kind == FRAME_TALLY || frame.kind == FRAME_RECEIPT)) {
        tallies_hear(link, frame.kind, frame.amount);
        return;
    }
    link->tally.heard++;
    /* A peer that has parted sooner may be starting a session already. */
    bool may_deliver = !links_are_parting();
    bool is_aligned = (uintptr_t)framed % _Alignof(struct frame) == 0;
    if (frame.kind == FRAME_PACKET)
        ledger_hear(&windows, &link->window, LEDGER_CREDIT, frame.returned);
    if (frame.kind < WORD_KINDS)
        ledger_hear(&windows, &link->window, frame.kind, frame.amount);
    else if (likely(may_deliver && frame.sequence == link->next_due && is_aligned))
        deliver(link, framed, bytes);
    else
        keep_for_later(link, framed, bytes);
    if (likely(may_deliver))
        deliver_kept(link);
}

struct error *net_rejoin(void)
{
    struct error *error = links_rejoin();
    for (int process = 0; !error && process < jobs_process_count(); process++) {
        struct net_link *link = links_peek(process);
        if (link && link->link.transport)
            deliver_kept(link);
    }
    return error;
}

static void net_forget(struct link *base)
{
    struct net_link *link = net_link_of(base);
    bundles_forget(link);
    if (link->state == LINK_FORGOTTEN)
        return;
    link->state = LINK_FORGOTTEN;
    outages_excuse(link);
    ledger_close(&windows, &link->window, 0);
    list_remove(&link->talkative);
    list_free_items(&link->early);
    slots_forget(link);
    readings_forget(link);
    accesses_forget(link);
    if (link->endpoint)
        fabric->disconnect(link->endpoint);
}

static bool net_poll(void)
{
    static unsigned polls;
    bundles_send_all();
    bursts_end();
    is_polling = true;
    bool has_moved = fabric->poll();
    has_moved |= readings_advance();
    if (unlikely(++polls % POLLS_PER_LOOK_AT_CLOCK == 0))
        tallies_send();
    words_send();
    outages_watch();
    is_polling = false;
    return has_moved;
}

struct watch net_prepare_to_sleep(void)
{
    bundles_send_all();
    tallies_send();
    struct watch watch = fabric->prepare_to_sleep();
    if (slots_are_in_flight() || accesses_are_in_flight() || readings_have_backlog() || words_are_waiting())
        watch.is_reliable = false;
    return watch;
}

static struct fabric_needs plan_room(bool is_late)
{
    int peers = is_late ? 0 : (int)smaller(job.size - 1, MOST_PEERS_WITH_ROOM);
    int64_t share = clamp(SHARED_BYTES / larger(peers, 1), SMALLEST_WINDOW, LARGEST_WINDOW);
    int64_t lent = is_late || share < LARGEST_WINDOW ? LENT_BYTES : LEAST_LENT_BYTES;
    windows = (struct ledger){.budget = share * peers + lent, share, LARGEST_WINDOW, words_tell_ledger};
    ledger_init(&windows, peers);
    int64_t words = (int64_t)WORDS_IN_FLIGHT * (peers + GUESTS_WITH_ROOM);
    return (struct fabric_needs){.process_count = is_late ? GUESTS_WITH_ROOM : job.size,
                                 .incoming_bytes = windows.budget + words * (int64_t)sizeof(struct frame),
                                 .incoming_packets = windows.budget / SMALLEST_COST + words,
                                 .operation_count = MOST_SLOTS + MOST_READS + MOST_ACCESSES,
                                 .pinned_bytes = settings.pinned_bytes,
                                 .region_count = MOST_REGIONS,
                                 .outlives_peers = is_late || job.board->survives,
                                 .on_packet = on_packet,
                                 .on_failure = outages_begin_at};
}

/* A user who has left libfabric out has chosen this. */
static void warn_of_last_resort(enum network network)
{
    if (network != NETWORK_UCX_TCP || !(settings.transports & TRANSPORT_OFI))
        return;
    struct error *notice =
        error_new(MPI_SUCCESS, "the job uses UCX over TCP, which lets anyone who can reach its "
                               "ports read and write the ranks' memory");
    boot_notice(
        NOTICE_NETWORK_UNGUARDED,
        error_cure(notice, "install libfabric on every node, or accept this with KEEL_TRANSPORTS=shm,ucx"));
}

static struct error *open_fabric(packet_handler *packet_handler, struct uplink uplink, bool is_late)
{
    handler = packet_handler;
    struct fabric_needs needs = plan_room(is_late);
    struct error *error = fabric->open(uplink, &needs, &fabric_traits);
    if (!error)
        error = slots_setup();
    if (error)
        return error;
    /* Each packet costs a trip through the fabric, so pieces are as long as they can be. */
    net_transport.longest_piece =
        fabric_traits.longest_packet - (int64_t)sizeof(struct frame) - LONGEST_ENGINE_HEADER;
    net_transport.shortest_piece = net_transport.longest_piece;
    net_transport.longest_whole = net_transport.longest_piece;
    are_sends_costly = networks[uplink.network].is_tcp;
    net_transport.reserve_in_bundle = are_sends_costly ? net_reserve_in_bundle : NULL;
    warn_of_last_resort(uplink.network);
    open_network = uplink.network;
    is_on_loopback = networks[uplink.network].is_tcp && strcmp(uplink.interface, "lo") == 0;
    return NULL;
}

static struct error *net_open(packet_handler *packet_handler)
{
    struct uplink uplink;
    struct error *error = choice_agree(&fabric, &uplink);
    if (!error)
        error = open_fabric(packet_handler, uplink, false);
    return error ? error : links_setup();
}

struct error *net_open_late(packet_handler *packet_handler, struct uplink uplink)
{
    /* A fabric is opened once at most, even in vain. */
    static struct error *failure;
    if (!failure) {
        fabric = networks[uplink.network].fabric;
        failure = open_fabric(packet_handler, uplink, true);
    }
    if (failure)
        return error_copy(failure);
    links_setup_alone();
    return NULL;
}

enum network net_network(void)
{
    return open_network;
}

bool net_is_on_loopback(void)
{
    return is_on_loopback;
}

static void net_close(void)
{
    minder_teardown();
    fabric->close();
    accesses_teardown();
    exposures_teardown();
    readings_teardown();
    slots_teardown();
    outages_teardown();
    links_teardown();
}

struct transport net_transport = {
    .shortest_read = 64 * KIB + 1,
    .reading_always_pays = true,
    .open = net_open,
    .close = net_close,
    .link_to = net_link_to,
    .forget = net_forget,
    .reserve = net_reserve,
    .commit = net_commit,
    .commit_to_bundle = bundles_commit,
    .send_bundle = bundles_send,
    .poll = net_poll,
    .expose = exposures_open,
    .conceal = exposures_close,
    .read = readings_start,
    .show = accesses_show,
    .access = accesses_start,
};
