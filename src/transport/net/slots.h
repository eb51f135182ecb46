/* slots.h - the buffers that packets are sent from, registered once at start-up.
 *
 * With them alone every message gets through, however many registrations are refused later. A send to a
 * peer that has fallen silent may never end, so a link gets a slot only while it holds fewer than are free,
 * and those that are lost to the dead are replaced.
 */
#pragma once

#include "transport/net/links.h"

enum { SMALL_SLOT_BYTES = 1024, SMALL_SLOTS = 512, LARGE_SLOTS_BYTES = 2 << 20, MOST_SLOTS = 1024 };

struct slot {
    struct operation operation;
    struct slot *next_free;
    struct net_link *link;
    struct region *region;
    char *start;
    int64_t bytes;
};

struct error *slots_setup(void);
void slots_teardown(void);

/* A free slot that holds `bytes` if the link may have one, otherwise a smaller one, or NULL. It stays free.
 */
struct slot *slots_find(const struct net_link *link, int64_t bytes);

/* Sends a packet from the slot last found. False if the fabric cannot take it yet. */
bool slots_send(struct slot *slot, struct net_link *link, int64_t bytes);

/* The same in steps, for a slot that fills over several calls. The link holds it until it has been sent or
 * released. */
void slots_hold(struct slot *slot, struct net_link *link);
bool slots_send_held(struct slot *slot, int64_t bytes);
void slots_release(struct slot *slot);

/* Stops counting on the slots that the link holds. */
void slots_forget(const struct net_link *link);

/* Towards the living. */
bool slots_are_in_flight(void);
