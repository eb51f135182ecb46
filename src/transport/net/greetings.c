#include "transport/net/greetings.h"

#include <string.h>

#include "base/clock.h"
#include "base/numbers.h"
#include "boot/boot.h"
#include "transport/net/outages.h"
#include "transport/net/slots.h"

enum {
    FIRST_PAUSE_MILLISECONDS = 20,
    MOST_DOUBLINGS = 30,
    MOST_FAILURES = 8, /* more are no race, but a broken network */
};

static bool say(struct net_link *link, enum frame_kind kind, int address_bytes)
{
    int64_t bytes = round_up((int64_t)sizeof(struct frame) + address_bytes, _Alignof(struct frame));
    struct slot *slot = slots_find(link, bytes);
    if (!slot || slot->bytes < bytes)
        return false;
    struct frame *frame = memset(slot->start, 0, bytes);
    *frame = (struct frame){link->key, job.rank, kind, .amount = 0};
    memcpy(frame + 1, fabric_traits.address, address_bytes);
    return slots_send(slot, link, bytes);
}

/* Hellos pile up before a peer that computes, so they get ever rarer. */
bool greetings_try(struct net_link *link)
{
    struct greeting *greeting = &link->greeting;
    if (!fabric_traits.loses_silently) {
        greeting->is_over = true;
        return true;
    }
    int64_t now = clock_now();
    if (now >= greeting->due && say(link, FRAME_HELLO, fabric_traits.address_bytes)) {
        int doublings = (int)smaller(greeting->hellos++, MOST_DOUBLINGS);
        greeting->due = now + (FIRST_PAUSE_MILLISECONDS * MILLISECOND << doublings);
    }
    return false;
}

/* An answer that cannot leave is asked for again. */
void greetings_answer(struct net_link *link, const void *address, int64_t address_bytes)
{
    struct error *error = NULL;
    if (!link->endpoint)
        error = fabric->connect(address, (int)address_bytes, &link->endpoint);
    if (error)
        outages_begin(link, error);
    else
        say(link, FRAME_WELCOME, 0);
}

bool greetings_excuse_failure(struct net_link *link)
{
    return !link->greeting.is_over && link->greeting.failures++ < MOST_FAILURES;
}
