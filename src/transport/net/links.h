/* links.h - the open fabric, and the processes that have been met on it. */
#pragma once

#include "base/ledger.h"
#include "transport/net/fabric.h"

struct net_link {
    struct link link;
    struct endpoint *endpoint; /* NULL until something is sent there */
    uint32_t next_sent, next_due;
    struct list early; /* packets that have overtaken the one that is due, in order */

    struct account window;
    bool is_cramped; /* the window has held a packet back, and the peer is yet to hear of it */
    int64_t words[LEDGER_REFUND + 1]; /* amounts to tell the peer's ledger, or -1 */
    struct list talkative;            /* its place among the links with such words */

    int ready_exposures; /* that the peer is reading, or about to */
};

extern const struct fabric *fabric;
extern struct fabric_traits fabric_traits;

static inline struct net_link *net_link_of(struct link *link)
{
    return CONTAINER_OF(link, struct net_link, link);
}

/* Publishes this rank's address, and returns when all ranks have. */
struct error *links_setup(void);

/* Returns when all ranks have called it, and keeps the fabric going until then. */
void links_part(void);
bool links_are_parting(void);

void links_teardown(void);

/* A link that is new has no `transport` yet. */
struct net_link *links_find(int process);

/* Looks the address up on first use. */
struct endpoint *links_endpoint(struct net_link *link);

/* The fabric has failed, towards a link or (NULL) in general. That ends the job, unless it is ending anyway.
 */
void links_fail(struct net_link *link, struct error *error);
void links_fail_at_endpoint(struct endpoint *endpoint, struct error *error);
