#include "transport/net/exposures.h"

#include <stdlib.h>

#include "base/counters.h"
#include "base/memory.h"
#include "base/numbers.h"
#include "base/settings.h"
#include "transport/jobs.h"
#include "transport/net/bundles.h"
#include "transport/net/pins.h"
#include "transport/net/readings.h"

/* A transfer takes at most this part of the bound, and a longer message goes in several. Buffers that nobody
 * is ready to read, and memory on show, may stay for ever, so together they get half. */
enum { TRANSFERS_PER_BOUND = 4, IDLE_PART = 2 };

/* Its ticket follows it. */
struct exposure {
    struct list link;
    struct pin pin;
    struct net_link *ready_reader;
};

static struct list exposures = {&exposures, &exposures};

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
    exposures_close(ticket);
    return NULL;
}

struct ticket *exposures_show(void *start, int64_t bytes)
{
    bundles_send_all();
    struct pin pin = {0};
    return pins_take_within(&pin, start, bytes, ACCESS_SHOW, IDLE_PART) ? issue_ticket(pin, NULL) : NULL;
}

/* An exposure waits for reads by a card, and for what its own reader is reading. Reads wait only for each
 * other, so there is no cycle, and a rank that computes holds up nobody else's messages. */
enum attempt exposures_open(struct link *link, const void *start, int64_t bytes, bool reader_is_ready,
                            struct ticket **ticket)
{
    bundles_send_all();
    struct net_link *reader = net_link_of(link);
    bool reads_will_end = !fabric_traits.emulates_rdma && readings_are_in_flight();
    bool can_wait = reader_is_ready && (reads_will_end || reader->ready_exposures > 0);
    if (settings.registration == REGISTRATION_COPY || fabric_traits.longest_read == 0)
        return ATTEMPT_REFUSED;
    /* Another job may end at any time, and its fabric may not be ready for reads that are cut off. */
    if (jobs_is_foreign(link->process))
        return ATTEMPT_REFUSED;
    if (pins_are_refused() && (can_wait || !reader_is_ready))
        return can_wait ? ATTEMPT_LATER : ATTEMPT_REFUSED;
    struct pin pin = {0};
    int64_t first_part = smaller(bytes, settings.pinned_bytes / TRANSFERS_PER_BOUND);
    if (!pins_take_within(&pin, start, first_part, ACCESS_READ_BY_OTHERS, reader_is_ready ? 1 : IDLE_PART)) {
        counters.fallback_bytes += reader_is_ready && !can_wait ? bytes : 0;
        return can_wait ? ATTEMPT_LATER : ATTEMPT_REFUSED;
    }
    struct ticket *issued = issue_ticket(pin, reader_is_ready ? reader : NULL);
    if (!issued)
        return ATTEMPT_REFUSED;
    *ticket = issued;
    return ATTEMPT_DONE;
}

void exposures_close(struct ticket *ticket)
{
    bundles_send_all();
    struct exposure *exposure = (struct exposure *)ticket - 1;
    if (exposure->ready_reader)
        exposure->ready_reader->ready_exposures--;
    pins_release(&exposure->pin);
    list_remove(&exposure->link);
    free(exposure);
}

void exposures_teardown(void)
{
    list_free_items(&exposures);
}
