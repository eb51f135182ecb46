#include "transport/net/bundles.h"

#include "base/clock.h"
#include "base/counters.h"
#include "base/numbers.h"
#include "boot/boot.h"
#include "transport/net/bursts.h"
#include "transport/net/minder.h"
#include "transport/net/outages.h"
#include "transport/net/slots.h"

enum {
    /* A burst that goes on sends its own bundles well before the minder would have to be woken. */
    OLD_MICROSECONDS = 50,
    OVERDUE_MICROSECONDS = 100,
    LEAST_PACKETS_PER_BUNDLE = 4, /* one that is too long for that leaves alone */
};

/* The bundles that are filling. */
static struct {
    struct list links;
    int64_t since;
    int packets;
} filling = {.links = {&filling.links, &filling.links}};

static int64_t entry_size(int64_t packet_bytes)
{
    return (int64_t)sizeof(struct bundle_entry) + round_up(packet_bytes, _Alignof(struct bundle_entry));
}

static bool try_to_send(struct net_link *link)
{
    if (!slots_send_held(link->bundle.slot, link->bundle.bytes))
        return false;
    link->bundle.slot = NULL;
    link->tally.sent++;
    return true;
}

/* The gain is in the sends that were spared, less one for the alarm, which costs about as much. */
static void send_filling(void)
{
    int64_t start = clock_now();
    int sends = 0;
    for (; !list_is_empty(&filling.links); sends++)
        try_to_send(CONTAINER_OF(list_take_first(&filling.links), struct net_link, bundle.filling));
    int64_t end = clock_now();
    int64_t saved = (filling.packets - sends - 1) * (end - start) / larger(sends, 1);
    bursts_note_gain(saved - (start - filling.since), end);
    filling.packets = 0;
}

static NOINLINE void send_and_cancel_alarm(void)
{
    send_filling();
    minder_cancel_alarm();
}

void bundles_send_all(void)
{
    minder_take_back();
    if (unlikely(!list_is_empty(&filling.links)))
        send_and_cancel_alarm();
}

bool bundles_send(struct link *link)
{
    bundles_send_all();
    return !net_link_of(link)->bundle.slot || try_to_send(net_link_of(link));
}

static int64_t capacity_of(const struct slot *slot)
{
    return smaller(slot->bytes, fabric_traits.longest_packet);
}

static bool is_filling(const struct net_link *link)
{
    return !list_is_empty(&link->bundle.filling);
}

static bool begin_bundle(struct net_link *link, int64_t entry_bytes)
{
    int64_t bytes = (int64_t)sizeof(struct frame) + entry_bytes;
    if (link->bundle.slot || frame_cost(bytes) > link->window.credit)
        return false;
    struct slot *slot = slots_find(link, fabric_traits.longest_packet);
    if (!slot || bytes > capacity_of(slot))
        return false;
    if (list_is_empty(&filling.links)) {
        filling.since = clock_now();
        if (!minder_set_alarm(OVERDUE_MICROSECONDS * MICROSECOND, send_and_cancel_alarm))
            return false;
    }
    slots_hold(slot, link);
    *(struct frame *)slot->start =
        (struct frame){link->key, job.rank, FRAME_BUNDLE, .sequence = link->next_sent++};
    link->bundle.slot = slot;
    link->bundle.bytes = sizeof(struct frame);
    link->window.credit -= frame_cost(link->bundle.bytes);
    list_append(&filling.links, &link->bundle.filling);
    return true;
}

static int64_t added_cost(const struct net_link *link, int64_t entry_bytes)
{
    return frame_cost(link->bundle.bytes + entry_bytes) - frame_cost(link->bundle.bytes);
}

static bool make_room(struct net_link *link, int64_t entry_bytes, int64_t now)
{
    bool is_old = !list_is_empty(&filling.links) && now - filling.since > OLD_MICROSECONDS * MICROSECOND;
    bool is_full = is_filling(link) && link->bundle.bytes + entry_bytes > capacity_of(link->bundle.slot);
    if (is_old || is_full)
        send_filling();
    if (is_filling(link))
        return added_cost(link, entry_bytes) <= link->window.credit;
    return begin_bundle(link, entry_bytes);
}

void *bundles_reserve(struct net_link *link, int64_t bytes)
{
    minder_take_back();
    int64_t now = clock_now();
    int64_t entry_bytes = entry_size(bytes);
    bool is_short = entry_bytes * LEAST_PACKETS_PER_BUNDLE < fabric_traits.longest_packet;
    bool is_open = link->state == LINK_SOUND && link->endpoint && link->greeting.is_over;
    if (!is_short || !is_open || !bursts_admit(link, now) || !make_room(link, entry_bytes, now)) {
        bundles_send_all();
        minder_cancel_alarm();
        return NULL;
    }
    struct bundle_entry *entry = (struct bundle_entry *)(link->bundle.slot->start + link->bundle.bytes);
    entry->bytes = bytes;
    link->window.credit -= added_cost(link, entry_bytes);
    link->bundle.bytes += entry_bytes;
    return entry + 1;
}

void bundles_commit(void)
{
    filling.packets++;
    counters.network_packets++;
    counters.bundled_packets++;
    bursts_note_activity(clock_now());
    minder_lend();
}

void bundles_forget(struct net_link *link)
{
    bundles_send_all();
    if (link->bundle.slot)
        slots_release(link->bundle.slot);
    link->bundle.slot = NULL;
}

void bundles_unpack(struct net_link *link, const void *start, int64_t bytes, packet_handler *handler)
{
    for (int64_t at = 0; at < bytes && link->state != LINK_FORGOTTEN;) {
        const struct bundle_entry *entry = (const struct bundle_entry *)((const char *)start + at);
        int64_t room = bytes - at - (int64_t)sizeof *entry;
        if (unlikely(room < 0 || entry->bytes < 0 || entry->bytes > room)) {
            link->next_due--; /* so that no later frame overtakes what is lost */
            outages_begin_on_damage(link);
            return;
        }
        handler(&link->link, entry + 1, entry->bytes);
        at += entry_size(entry->bytes);
    }
}
