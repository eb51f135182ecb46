#include "transport/net/slots.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "base/counters.h"
#include "base/memory.h"
#include "base/numbers.h"
#include "base/text.h"

enum { AREA_BYTES = SMALL_SLOTS * SMALL_SLOT_BYTES + LARGE_SLOTS_BYTES };

static char *area;
static struct region *region;
static struct slot *slots;
static int in_flight;

/* Stacks, so that the few slots in use stay in the cache and the others are never touched. */
static struct slot *free_small, *free_large;

static struct slot **stack_of(const struct slot *slot)
{
    return slot->bytes == SMALL_SLOT_BYTES ? &free_small : &free_large;
}

static void push(struct slot *slot)
{
    slot->next_free = *stack_of(slot);
    *stack_of(slot) = slot;
}

static void on_sent(struct operation *operation, struct error *error)
{
    struct slot *slot = CONTAINER_OF(operation, struct slot, operation);
    in_flight--;
    push(slot);
    if (unlikely(error))
        links_fail(slot->link, error);
}

static struct error *explain_refusal(struct error *refusal)
{
    struct error *error = error_new(MPI_ERR_NO_MEM, "cannot register %s of send buffers with the network: %s",
                                    text_size(AREA_BYTES).text, refusal->message);
    error_free(refusal);
    return error_cure(error_cause(error, "memlock-limit"),
                      "raise the limit on locked memory: ulimit -l unlimited");
}

struct error *slots_setup(void)
{
    area = mmap(NULL, AREA_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (area == MAP_FAILED)
        return error_os(MPI_ERR_NO_MEM, errno, "cannot allocate %s of send buffers",
                        text_size(AREA_BYTES).text);
    struct error *refusal = fabric->pin(area, AREA_BYTES, ACCESS_SEND, &region);
    if (refusal)
        return explain_refusal(refusal);

    slots = memory_zeroed(MOST_SLOTS, sizeof *slots);
    int64_t offset = 0;
    for (int i = 0; i < MOST_SLOTS; i++) {
        int64_t bytes =
            i < SMALL_SLOTS ? SMALL_SLOT_BYTES : round_up(fabric_traits.longest_packet, CACHE_LINE);
        if (offset + bytes > AREA_BYTES)
            break;
        slots[i] = (struct slot){.operation.on_end = on_sent, .start = area + offset, .bytes = bytes};
        push(&slots[i]);
        offset += bytes;
    }
    return NULL;
}

void slots_teardown(void)
{
    munmap(area, AREA_BYTES);
    free(slots);
}

struct slot *slots_find(int64_t bytes)
{
    struct slot *fitting = bytes <= SMALL_SLOT_BYTES ? free_small : free_large;
    if (likely(fitting))
        return fitting;
    return free_small ? free_small : free_large;
}

bool slots_send(struct slot *slot, struct net_link *link, int64_t bytes)
{
    enum attempt attempt = fabric->send(links_endpoint(link), slot->start, bytes, region, &slot->operation);
    if (attempt == ATTEMPT_STARTED) {
        *stack_of(slot) = slot->next_free;
        slot->link = link;
        in_flight++;
    }
    counters.network_packets += attempt != ATTEMPT_LATER;
    return attempt != ATTEMPT_LATER;
}

bool slots_are_in_flight(void)
{
    return in_flight > 0;
}
