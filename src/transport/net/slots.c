#include "transport/net/slots.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "base/counters.h"
#include "base/memory.h"
#include "base/numbers.h"
#include "base/text.h"
#include "transport/net/greetings.h"
#include "transport/net/outages.h"

enum { AREA_BYTES = SMALL_SLOTS * SMALL_SLOT_BYTES + LARGE_SLOTS_BYTES, SCARCE_PART = 3 };

struct area {
    struct list link;
    char *start;
    struct slot slots[MOST_SLOTS];
};

/* A stack, so that the few slots in use stay in the cache and the others are never touched. */
struct pool {
    struct slot *top;
    int free_count;
    int usable_count; /* free, or on their way to the living */
    int count_per_area;
};

static struct list areas = {&areas, &areas};
static struct pool pools[SLOT_SIZES];

static enum slot_size size_for(int64_t bytes)
{
    return bytes <= SMALL_SLOT_BYTES ? SLOT_SMALL : SLOT_LARGE;
}

static void push(struct slot *slot)
{
    struct pool *pool = &pools[size_for(slot->bytes)];
    slot->next_free = pool->top;
    pool->top = slot;
    pool->free_count++;
}

void slots_hold(struct slot *slot, struct net_link *link)
{
    enum slot_size size = size_for(slot->bytes);
    pools[size].top = slot->next_free;
    pools[size].free_count--;
    slot->link = link;
    link->held_slots[size]++;
}

void slots_release(struct slot *slot)
{
    enum slot_size size = size_for(slot->bytes);
    slot->link->held_slots[size]--;
    pools[size].usable_count += slot->link->state == LINK_FORGOTTEN;
    push(slot);
}

static void on_sent(struct operation *operation, struct error *error)
{
    struct slot *slot = CONTAINER_OF(operation, struct slot, operation);
    slots_release(slot);
    if (likely(!error))
        return;
    if (greetings_excuse_failure(slot->link))
        error_free(error);
    else
        outages_begin(slot->link, error);
}

static struct error *explain_refusal(struct error *refusal)
{
    struct error *error = error_new(MPI_ERR_NO_MEM, "cannot register %s of send buffers with the network: %s",
                                    text_size(AREA_BYTES).text, refusal->message);
    error_free(refusal);
    return error_cure(error_cause(error, "memlock-limit"),
                      "raise the limit on locked memory: ulimit -l unlimited");
}

static void cut_into_slots(struct area *area, struct region *region)
{
    int64_t large_bytes = round_up(fabric_traits.longest_packet, CACHE_LINE);
    pools[SLOT_SMALL].count_per_area = SMALL_SLOTS;
    pools[SLOT_LARGE].count_per_area =
        (int)smaller(LARGE_SLOTS_BYTES / large_bytes, MOST_SLOTS - SMALL_SLOTS);
    char *start = area->start;
    for (int i = 0; i < SMALL_SLOTS + pools[SLOT_LARGE].count_per_area; i++) {
        int64_t bytes = i < SMALL_SLOTS ? SMALL_SLOT_BYTES : large_bytes;
        area->slots[i] =
            (struct slot){.operation.on_end = on_sent, .region = region, .start = start, .bytes = bytes};
        push(&area->slots[i]);
        pools[size_for(bytes)].usable_count++;
        start += bytes;
    }
}

static struct error *add_area(void)
{
    char *start = mmap(NULL, AREA_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED)
        return error_os(MPI_ERR_NO_MEM, errno, "cannot allocate %s of send buffers",
                        text_size(AREA_BYTES).text);
    struct area *area = memory_zeroed(1, sizeof *area);
    area->start = start;
    list_append(&areas, &area->link);
    struct region *region = NULL;
    struct error *refusal = fabric->pin(start, AREA_BYTES, ACCESS_SEND, &region);
    if (refusal)
        return explain_refusal(refusal);
    cut_into_slots(area, region);
    return NULL;
}

struct error *slots_setup(void)
{
    return add_area();
}

void slots_teardown(void)
{
    for (struct list *at = areas.next; at != &areas; at = at->next)
        munmap(CONTAINER_OF(at, struct area, link)->start, AREA_BYTES);
    list_free_items(&areas);
}

static struct slot *offer(const struct net_link *link, enum slot_size size)
{
    return link->held_slots[size] < pools[size].free_count ? pools[size].top : NULL;
}

struct slot *slots_find(const struct net_link *link, int64_t bytes)
{
    enum slot_size size = size_for(bytes);
    struct slot *fitting = offer(link, size);
    return likely(fitting) ? fitting : offer(link, size == SLOT_SMALL ? SLOT_LARGE : SLOT_SMALL);
}

static enum attempt try_to_send(struct slot *slot, struct net_link *link, int64_t bytes)
{
    if (!outages_allow(link))
        return ATTEMPT_LATER;
    return fabric->send(link->endpoint, slot->start, bytes, slot->region, &slot->operation);
}

bool slots_send(struct slot *slot, struct net_link *link, int64_t bytes)
{
    enum attempt attempt = try_to_send(slot, link, bytes);
    if (attempt == ATTEMPT_STARTED)
        slots_hold(slot, link);
    else if (unlikely(attempt == ATTEMPT_LATER) && link->tally.sent + link->tally.heard == 0)
        outages_note_no_contact(link);
    counters.network_packets += attempt != ATTEMPT_LATER;
    return attempt != ATTEMPT_LATER;
}

bool slots_send_held(struct slot *slot, int64_t bytes)
{
    enum attempt attempt = try_to_send(slot, slot->link, bytes);
    if (attempt == ATTEMPT_DONE)
        slots_release(slot);
    return attempt != ATTEMPT_LATER;
}

void slots_forget(const struct net_link *link)
{
    bool are_scarce = false;
    for (int size = 0; size < SLOT_SIZES; size++) {
        pools[size].usable_count -= link->held_slots[size];
        are_scarce |= pools[size].usable_count < pools[size].count_per_area / SCARCE_PART;
    }
    struct error *error = are_scarce ? add_area() : NULL;
    /* Any one slot carries every message, if slowly. */
    if (error && pools[SLOT_SMALL].usable_count + pools[SLOT_LARGE].usable_count == 0)
        error_die(error);
    error_free(error);
}

bool slots_are_in_flight(void)
{
    return pools[SLOT_SMALL].free_count < pools[SLOT_SMALL].usable_count ||
           pools[SLOT_LARGE].free_count < pools[SLOT_LARGE].usable_count;
}
