#include "transport/net/readings.h"

#include <stdlib.h>
#include <string.h>

#include "base/counters.h"
#include "base/memory.h"
#include "base/numbers.h"
#include "base/settings.h"
#include "boot/boot.h"
#include "transport/net/outages.h"
#include "transport/net/pins.h"

enum { LANDING_BYTES = MIB };

/* Its ticket follows it. */
struct reading {
    struct list link;
    struct operation operation;
    struct pin pin;
    struct net_link *from;
    char *to;
    char *landing; /* where each piece goes first, or NULL */
    int64_t bytes, done, in_flight;
    read_handler *on_end;
    void *context;
};

static struct list awaited = {&awaited, &awaited}; /* links */
static struct list flying = {&flying, &flying};
static struct list abandoned = {&abandoned, &abandoned}; /* still the fabric's, but outside every bound */
static int flying_count;

static struct reading *reading_at(struct list *at)
{
    return CONTAINER_OF(at, struct reading, link);
}

static void drop_reading(struct reading *reading)
{
    pins_release(&reading->pin);
    list_remove(&reading->link);
    free(reading->landing);
    free(reading);
}

static void end_reading(struct reading *reading, bool is_done)
{
    struct reading ended = *reading;
    if (is_done)
        counters.copy_free_bytes += reading->bytes;
    else
        counters.fallback_bytes += reading->bytes;
    drop_reading(reading);
    ended.on_end(ended.context, ended.bytes, is_done);
}

static void enqueue(struct reading *reading, struct list *before)
{
    list_append(before, &reading->link);
    if (list_is_empty(&reading->from->awaited))
        list_append(&awaited, &reading->from->awaited);
}

static void count_flying(struct net_link *link, int change)
{
    flying_count += change;
    link->flying_reads += change;
}

static void take_piece(struct reading *reading)
{
    if (reading->landing)
        memcpy(reading->to + reading->done, reading->landing, reading->in_flight);
    reading->done += reading->in_flight;
}

/* A reading that has more to do goes to the front of its link's queue. So does one that has failed: it waits
 * there for the verdict on the link. */
static void on_piece_read(struct operation *operation, struct error *error)
{
    struct reading *reading = CONTAINER_OF(operation, struct reading, operation);
    /* An answer could need an address from the launcher, which another thread is now talking to. */
    if (links_are_parting() || reading->from->state == LINK_FORGOTTEN) {
        error_free(error);
        drop_reading(reading);
        return;
    }
    count_flying(reading->from, -1);
    if (error && error->code == MPI_ERR_NO_MEM) {
        pins_note_refusal(reading->bytes, error);
        end_reading(reading, false);
        return;
    }
    if (error)
        outages_begin(reading->from, error);
    else
        take_piece(reading);
    if (reading->done == reading->bytes) {
        end_reading(reading, true);
        return;
    }
    list_remove(&reading->link);
    enqueue(reading, reading->from->readings.next);
}

/* As with slots, a peer that has fallen silent must leave turns to the others. */
static bool has_turn(const struct net_link *link)
{
    return link->flying_reads < MOST_READS - flying_count;
}

/* Where a read moves only while its peer polls, those in flight may last for as long as their peers compute.
 * Packets are then better than waiting for them. False if the reading waits. */
static bool give_way(struct reading *reading)
{
    bool may_wait = !fabric_traits.emulates_rdma || reading->from->flying_reads > 0;
    if (flying_count > 0 && may_wait)
        return false;
    end_reading(reading, false);
    return true;
}

/* False if the reading has to stay first in its queue. */
static bool try_start(struct reading *reading)
{
    bool lacks_region = fabric_traits.reads_need_region && !reading->pin.region;
    if (!outages_allow(reading->from))
        return false;
    if (!has_turn(reading->from) || (lacks_region && pins_are_refused() && flying_count > 0))
        return give_way(reading);
    int64_t room = job.board->survives ? smaller(reading->bytes, LANDING_BYTES) : reading->bytes;
    if (job.board->survives && !reading->landing)
        reading->landing = memory_alloc(room);
    char *to = reading->landing ? reading->landing : reading->to + reading->done;
    if (lacks_region && !pins_take(&reading->pin, to, room, ACCESS_READ_INTO))
        return give_way(reading);
    reading->in_flight = smaller(smaller(reading->bytes - reading->done, room), fabric_traits.longest_read);
    enum attempt attempt =
        fabric->read(reading->from->endpoint, to, reading->pin.region, (const struct ticket *)(reading + 1),
                     reading->done, reading->in_flight, &reading->operation);
    if (attempt == ATTEMPT_LATER)
        return false;
    list_remove(&reading->link);
    list_append(&flying, &reading->link);
    count_flying(reading->from, 1);
    if (attempt != ATTEMPT_STARTED)
        on_piece_read(&reading->operation, attempt == ATTEMPT_DONE
                                               ? NULL
                                               : error_new(MPI_ERR_NO_MEM, "it cannot read into the buffer"));
    return true;
}

static bool start_readings(struct net_link *link)
{
    bool has_started = false;
    for (struct list *at = link->readings.next, *next = NULL; at != &link->readings; at = next) {
        next = at->next;
        if (!try_start(reading_at(at)))
            break;
        has_started = true;
    }
    return has_started;
}

bool readings_advance(void)
{
    bool has_moved = false;
    for (struct list *at = awaited.next, *next = NULL; at != &awaited; at = next) {
        struct net_link *link = CONTAINER_OF(at, struct net_link, awaited);
        has_moved |= start_readings(link);
        next = at->next;
        if (list_is_empty(&link->readings))
            list_remove(at);
    }
    return has_moved;
}

void readings_forget(struct net_link *link)
{
    list_remove(&link->awaited);
    for (struct list *at = link->readings.next, *next = NULL; at != &link->readings; at = next) {
        next = at->next;
        drop_reading(reading_at(at));
    }
    for (struct list *at = flying.next, *next = NULL; at != &flying; at = next) {
        next = at->next;
        if (reading_at(at)->from != link)
            continue;
        list_remove(at);
        list_append(&abandoned, at);
        pins_stop_counting(&reading_at(at)->pin);
        count_flying(link, -1);
    }
}

/* The engine is in the middle of a packet or a receive, so the outcome waits for the end of a poll. */
enum attempt readings_start(struct link *link, void *to, const struct ticket *ticket, int64_t bytes,
                            read_handler *on_end, void *context)
{
    if (settings.registration == REGISTRATION_COPY)
        return ATTEMPT_REFUSED;
    struct reading *reading = memory_alloc(sizeof *reading + ticket_size(ticket));
    memcpy(reading + 1, ticket, ticket_size(ticket));
    *reading = (struct reading){.operation.on_end = on_piece_read,
                                .from = net_link_of(link),
                                .to = to,
                                .bytes = bytes,
                                .on_end = on_end,
                                .context = context};
    enqueue(reading, &reading->from->readings);
    return ATTEMPT_STARTED;
}

bool readings_are_in_flight(void)
{
    return flying_count > 0;
}

bool readings_have_backlog(void)
{
    return !list_is_empty(&awaited);
}

static void free_readings(struct list *readings)
{
    for (struct list *at = readings->next; at != readings; at = at->next)
        free(reading_at(at)->landing);
    list_free_items(readings);
}

void readings_teardown(void)
{
    for (struct list *at = awaited.next; at != &awaited; at = at->next)
        free_readings(&CONTAINER_OF(at, struct net_link, awaited)->readings);
    free_readings(&flying);
    free_readings(&abandoned);
}
