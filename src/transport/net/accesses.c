#include "transport/net/accesses.h"

#include <string.h>
#include <sys/mman.h>

#include "base/counters.h"
#include "base/numbers.h"
#include "base/settings.h"
#include "boot/boot.h"
#include "transport/net/bundles.h"
#include "transport/net/exposures.h"
#include "transport/net/greetings.h"
#include "transport/net/outages.h"
#include "transport/net/pins.h"

enum {
    STAGE_UNIT_BYTES = 8 * KIB,
    STAGE_UNITS = 64, /* a bit for each */
    STAGE_BYTES = STAGE_UNITS * STAGE_UNIT_BYTES,
    LONGEST_STAGED =
        64 * KIB,    /* up to here a copy is taken to cost less than a registration, as for messages */
    PINNED_PART = 4, /* of the bound, for all long accesses together */
};

struct flight {
    struct operation operation;
    struct remote_access asked; /* without `on_end` once the link is forgotten */
    struct net_link *link;
    struct pin pin;
    uint64_t stage_units;
    bool has_failed; /* the fabric is done with it */
};

static struct flight flights[MOST_ACCESSES];
static uint64_t busy_flights;
static int64_t pinned_bytes;

static struct {
    char *start; /* NULL until it is needed */
    struct pin pin;
    uint64_t busy_units;
    bool is_refused;
} stage;

_Static_assert(MOST_ACCESSES == 8 * sizeof busy_flights, "each flight has a bit");

static bool are_allowed(void)
{
    return settings.registration != REGISTRATION_COPY && fabric_traits.longest_read > 0 &&
           !job.board->survives;
}

/* Where software does the card's work, a packet is the quicker way for what fits into one. */
static bool would_pay(int64_t bytes)
{
    return bytes > (fabric_traits.emulates_rdma ? LONGEST_STAGED : 0);
}

struct ticket *accesses_show(void *start, int64_t bytes)
{
    return are_allowed() && would_pay(bytes) ? exposures_show(start, bytes) : NULL;
}

/* Its pages are its own: a child of fork() may lack those that are registered. */
static bool has_stage(void)
{
    if (likely(stage.start) || stage.is_refused)
        return stage.start != NULL;
    char *start = mmap(NULL, STAGE_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED)
        return false;
    int64_t refusals = counters.registrations_refused;
    if (pins_take(&stage.pin, start, STAGE_BYTES, ACCESS_STAGE)) {
        stage.start = start;
        return true;
    }
    /* Room within the bound comes back. A card that has refused would be asked again for every access. */
    stage.is_refused = counters.registrations_refused > refusals;
    munmap(start, STAGE_BYTES);
    return false;
}

static char *staged_start(const struct flight *flight)
{
    return stage.start + (int64_t)__builtin_ctzll(flight->stage_units) * STAGE_UNIT_BYTES;
}

static bool take_stage(struct flight *flight)
{
    if (!has_stage())
        return false;
    int64_t count = round_up(flight->asked.bytes, STAGE_UNIT_BYTES) / STAGE_UNIT_BYTES;
    uint64_t units = ((uint64_t)1 << count) - 1;
    for (int64_t first = 0; first + count <= STAGE_UNITS; first++, units <<= 1) {
        if (stage.busy_units & units)
            continue;
        stage.busy_units |= units;
        flight->stage_units = units;
        if (flight->asked.is_write)
            memcpy(staged_start(flight), flight->asked.local, flight->asked.bytes);
        return true;
    }
    return false;
}

static bool take_pin(struct flight *flight)
{
    const struct remote_access *asked = &flight->asked;
    enum access access = asked->is_write ? ACCESS_WRITE_FROM : ACCESS_READ_INTO;
    if (pinned_bytes + asked->bytes > settings.pinned_bytes / PINNED_PART ||
        !pins_take(&flight->pin, asked->local, asked->bytes, access))
        return false;
    pinned_bytes += asked->bytes;
    return true;
}

static void release(struct flight *flight)
{
    if (flight->stage_units) {
        stage.busy_units &= ~flight->stage_units;
    } else {
        pinned_bytes -= flight->asked.bytes;
        pins_release(&flight->pin);
    }
    flight->link->flying_accesses--;
    busy_flights &= ~((uint64_t)1 << (flight - flights));
}

static void land(struct flight *flight)
{
    const struct remote_access *asked = &flight->asked;
    if (flight->stage_units && !asked->is_write)
        memcpy(asked->local, staged_start(flight), asked->bytes);
    if (asked->is_write)
        counters.rdma_put_bytes += asked->bytes;
    else
        counters.rdma_get_bytes += asked->bytes;
    release(flight);
}

/* One that has failed stays until the verdict on its link. */
static void on_ended(struct operation *operation, struct error *error)
{
    struct flight *flight = CONTAINER_OF(operation, struct flight, operation);
    struct remote_access asked = flight->asked;
    if (!asked.on_end || links_are_parting()) {
        error_free(error);
        release(flight);
    } else if (error) {
        flight->has_failed = true;
        outages_begin(flight->link, error);
    } else {
        land(flight);
        asked.on_end(asked.context, true);
    }
}

static enum attempt launch(struct flight *flight)
{
    const struct remote_access *asked = &flight->asked;
    struct endpoint *endpoint = flight->link->endpoint;
    char *local = flight->stage_units ? staged_start(flight) : asked->local;
    struct region *region = flight->stage_units ? stage.pin.region : flight->pin.region;
    if (asked->is_write)
        return fabric->write(endpoint, local, region, asked->ticket, asked->offset, asked->bytes,
                             &flight->operation);
    return fabric->read(endpoint, local, region, asked->ticket, asked->offset, asked->bytes,
                        &flight->operation);
}

/* As with slots, a peer that has fallen silent must leave turns to the others. */
static bool has_turn(struct net_link *link)
{
    enum { KEPT_FOR_OTHERS = 8 };
    return ~busy_flights != 0 && link->flying_accesses < MOST_ACCESSES - KEPT_FOR_OTHERS &&
           greetings_allow(link) && outages_allow(link);
}

enum attempt accesses_start(struct link *link, const struct remote_access *wanted)
{
    struct net_link *target = net_link_of(link);
    if (!are_allowed() || !would_pay(wanted->bytes) || wanted->bytes > fabric_traits.longest_read)
        return ATTEMPT_REFUSED;
    bundles_send_all();
    if (!has_turn(target))
        return ATTEMPT_LATER;

    int index = __builtin_ctzll(~busy_flights);
    struct flight *flight = &flights[index];
    *flight = (struct flight){.operation.on_end = on_ended, .asked = *wanted, .link = target};
    if (!(wanted->bytes <= LONGEST_STAGED ? take_stage(flight) : take_pin(flight)))
        return ATTEMPT_REFUSED;
    busy_flights |= (uint64_t)1 << index;
    target->flying_accesses++;

    enum attempt attempt = launch(flight);
    if (attempt == ATTEMPT_DONE)
        land(flight);
    else if (attempt != ATTEMPT_STARTED)
        release(flight);
    return attempt;
}

void accesses_forget(struct net_link *link)
{
    for (int i = 0; i < MOST_ACCESSES; i++) {
        struct remote_access asked = flights[i].asked;
        if (!(busy_flights >> i & 1) || flights[i].link != link)
            continue;
        flights[i].asked.on_end = NULL;
        if (flights[i].has_failed)
            release(&flights[i]);
        asked.on_end(asked.context, false);
    }
}

bool accesses_are_in_flight(void)
{
    return busy_flights != 0;
}

void accesses_teardown(void)
{
    if (stage.start)
        munmap(stage.start, STAGE_BYTES);
}
