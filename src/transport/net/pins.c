#include "transport/net/pins.h"

#include <stdlib.h>
#include <string.h>

#include "base/counters.h"
#include "base/memory.h"
#include "base/numbers.h"
#include "base/settings.h"
#include "base/text.h"
#include "boot/boot.h"
#include "transport/jobs.h"
#include "transport/net/bundles.h"
#include "transport/net/outages.h"

/* A transfer takes at most this part of the bound, and a longer message goes in several. Buffers that nobody
 * is ready to read, and memory on show, may stay for ever, so together they get half. */
enum { TRANSFERS_PER_BOUND = 4, IDLE_PART = 2 };

enum { LANDING_BYTES = MIB };

/* Its ticket follows it. */
struct exposure {
    struct list link;
    struct pin pin;
    struct net_link *ready_reader;
};

/* Likewise. */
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

static struct list exposures = {&exposures, &exposures};
static struct list awaited = {&awaited, &awaited}; /* links */
static struct list flying = {&flying, &flying};
static struct list abandoned = {&abandoned, &abandoned}; /* still the fabric's, but outside every bound */
static int flying_count;
static int region_count;

/* After a refusal, the fabric is not asked again until something has been let go, or nothing is left to. */
static bool is_refusing;

static COLD void note_refusal(int64_t bytes, struct error *refusal)
{
    counters.registrations_refused++;
    if (settings.registration == REGISTRATION_DIRECT) {
        struct error *error = error_new(MPI_ERR_NO_MEM, "cannot register %s with the network: %s",
                                        text_size(bytes).text, refusal->message);
        error_die(error_cure(error_cause(error, "registration-exhausted"), "unset KEEL_REGISTRATION"));
    }
    struct error *notice =
        error_new(MPI_SUCCESS,
                  "the network refused to register %s of rank %d's memory (%s); such messages "
                  "are copied instead, which is slower but safe",
                  text_size(bytes).text, job.rank, refusal->message);
    error_free(refusal);
    boot_notice(NOTICE_REGISTRATION_REFUSED,
                error_cure(notice, "raise `ulimit -l`, or lower KEEL_PINNED_BYTES, unless it is read-only"));
}

/* `part` is how much of the bounds may be used: all (1), or less. */
static bool try_pin(struct pin *pin, const void *start, int64_t bytes, enum access access, int part)
{
    if (counters.pinned_bytes + bytes > settings.pinned_bytes / part || region_count >= MOST_REGIONS / part)
        return false;
    struct error *refusal = fabric->pin((void *)start, bytes, access, &pin->region);
    is_refusing = refusal != NULL;
    if (refusal) {
        pin->region = NULL;
        note_refusal(bytes, refusal);
        return false;
    }
    pin->bytes = bytes;
    counters.pinned_bytes += bytes;
    region_count++;
    counters.registrations++;
    counters.pinned_peak = larger(counters.pinned_peak, counters.pinned_bytes);
    return true;
}

bool pins_take(struct pin *pin, const void *start, int64_t bytes, enum access access)
{
    return try_pin(pin, start, bytes, access, 1);
}

static void stop_counting(struct pin *pin)
{
    is_refusing = false;
    region_count -= pin->bytes > 0;
    counters.pinned_bytes -= pin->bytes;
    pin->bytes = 0;
}

void pins_release(struct pin *pin)
{
    stop_counting(pin);
    if (pin->region)
        fabric->unpin(pin->region);
}

static struct ticket *ticket_of(struct exposure *exposure)
{
    return (struct ticket *)(exposure + 1);
}

/* Takes the pin over. `ready_reader` may be NULL, and so may the result. */
static struct ticket *issue_ticket(struct pin pin, struct net_link *ready_reader)
{
    struct exposure *exposure = memory_alloc(sizeof *exposure + sizeof(struct ticket) + TICKET_KEY_LIMIT);
    *exposure = (struct exposure){.pin = pin, .ready_reader = ready_reader};
    list_append(&exposures, &exposure->link);
    if (ready_reader)
        ready_reader->ready_exposures++;
    struct ticket *ticket = ticket_of(exposure);
    ticket->bytes = pin.bytes;
    if (fabric->write_ticket(pin.region, ticket))
        return ticket;
    pins_conceal(ticket);
    return NULL;
}

struct ticket *pins_show(void *start, int64_t bytes)
{
    bundles_send_all();
    struct pin pin = {0};
    return try_pin(&pin, start, bytes, ACCESS_SHOW, IDLE_PART) ? issue_ticket(pin, NULL) : NULL;
}

/* An exposure waits for reads, and for what its own reader is reading. Reads wait only for each other, so
 * there is no cycle, and a rank that computes holds up nobody else's messages. */
enum attempt pins_expose(struct link *link, const void *start, int64_t bytes, bool reader_is_ready,
                         struct ticket **ticket)
{
    bundles_send_all();
    struct net_link *reader = net_link_of(link);
    bool can_wait = reader_is_ready && (flying_count > 0 || reader->ready_exposures > 0);
    if (settings.registration == REGISTRATION_COPY || fabric_traits.longest_read == 0)
        return ATTEMPT_REFUSED;
    /* Another job may end at any time, and its fabric may not be ready for reads that are cut off. */
    if (jobs_is_foreign(link->process))
        return ATTEMPT_REFUSED;
    if (is_refusing && (can_wait || !reader_is_ready))
        return can_wait ? ATTEMPT_LATER : ATTEMPT_REFUSED;
    struct pin pin = {0};
    int64_t first_part = smaller(bytes, settings.pinned_bytes / TRANSFERS_PER_BOUND);
    if (!try_pin(&pin, start, first_part, ACCESS_READ_BY_OTHERS, reader_is_ready ? 1 : IDLE_PART)) {
        counters.fallback_bytes += reader_is_ready && !can_wait ? bytes : 0;
        return can_wait ? ATTEMPT_LATER : ATTEMPT_REFUSED;
    }
    struct ticket *issued = issue_ticket(pin, reader_is_ready ? reader : NULL);
    if (!issued)
        return ATTEMPT_REFUSED;
    *ticket = issued;
    return ATTEMPT_DONE;
}

void pins_conceal(struct ticket *ticket)
{
    bundles_send_all();
    struct exposure *exposure = (struct exposure *)ticket - 1;
    if (exposure->ready_reader)
        exposure->ready_reader->ready_exposures--;
    pins_release(&exposure->pin);
    list_remove(&exposure->link);
    free(exposure);
}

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
    *(is_done ? &counters.copy_free_bytes : &counters.fallback_bytes) += reading->bytes;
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
        note_refusal(reading->bytes, error);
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
static bool has_turn(struct net_link *link)
{
    return link->flying_reads < MOST_READS - flying_count && outages_allow(link);
}

/* False if the reading has to stay first in its queue. */
static bool try_start(struct reading *reading)
{
    bool lacks_region = fabric_traits.reads_need_region && !reading->pin.region;
    if (!has_turn(reading->from) || (lacks_region && is_refusing && flying_count > 0))
        return false;
    int64_t room = job.board->survives ? smaller(reading->bytes, LANDING_BYTES) : reading->bytes;
    if (job.board->survives && !reading->landing)
        reading->landing = memory_alloc(room);
    char *to = reading->landing ? reading->landing : reading->to + reading->done;
    if (lacks_region && !pins_take(&reading->pin, to, room, ACCESS_READ_INTO)) {
        if (flying_count > 0)
            return false;
        end_reading(reading, false);
        return true;
    }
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

bool pins_advance(void)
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

void pins_forget(struct net_link *link)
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
        stop_counting(&reading_at(at)->pin);
        count_flying(link, -1);
    }
}

/* The engine is in the middle of a packet or a receive, so the outcome waits for the end of a poll. */
enum attempt pins_read(struct link *link, void *to, const struct ticket *ticket, int64_t bytes,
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

bool pins_have_backlog(void)
{
    return !list_is_empty(&awaited);
}

static void free_readings(struct list *readings)
{
    for (struct list *at = readings->next; at != readings; at = at->next)
        free(reading_at(at)->landing);
    list_free_items(readings);
}

void pins_teardown(void)
{
    list_free_items(&exposures);
    for (struct list *at = awaited.next; at != &awaited; at = at->next)
        free_readings(&CONTAINER_OF(at, struct net_link, awaited)->readings);
    free_readings(&flying);
    free_readings(&abandoned);
}
