/* links.h - the open fabric, and the processes that have been met on it. */
#pragma once

#include "transport/net/fabric.h"
#include "transport/net/frame.h"

enum link_state {
    LINK_SOUND,
    LINK_MUTE, /* the fabric has failed towards it, and is given nothing more for it: see outages.h */
    LINK_FORGOTTEN,
};

enum slot_size { SLOT_SMALL, SLOT_LARGE, SLOT_SIZES };

/* Counts packets and the ledger's words: see tallies.h. */
struct tally {
    int64_t sent, confirmed, heard;
    int rounds_unconfirmed;
};

/* See greetings.h. */
struct greeting {
    bool is_over;
    int hellos, failures;
    int64_t due; /* of the next hello */
};

/* See bursts.h. */
struct burst {
    int64_t number, packets;
};

/* See bundles.h. */
struct bundle {
    struct slot *slot; /* NULL if there is none */
    int64_t bytes;
    struct list filling; /* its place among those that take more packets */
};

struct net_link {
    struct link link;
    enum link_state state;
    struct endpoint *endpoint; /* NULL until something is sent there */
    uint64_t key;              /* of the frames both ways */
    void *address;             /* of a foreign process; the launcher has the others' */
    int address_bytes;
    int64_t put_off_since; /* when the fabric first said "not now" to its first packet: see outages.h */
    uint32_t next_sent, next_due;
    struct list early; /* packets that have overtaken the one that is due, in order */

    struct account window;
    bool is_cramped;           /* the window has held a packet back, and the peer is yet to hear of it */
    int64_t words[WORD_KINDS]; /* amounts to tell the peer, or -1 */
    struct list talkative;     /* its place among the links with such words */

    struct tally tally;
    struct greeting greeting;
    struct burst burst;
    struct bundle bundle;

    int held_slots[SLOT_SIZES]; /* by sends that have not ended */

    struct list readings; /* from it, that wait for their turn */
    struct list awaited;  /* its place among the links with such readings */
    int flying_reads;
    int flying_accesses;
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

/* Instead, for a network that only leads to other jobs, and that the job's other ranks may never open. */
void links_setup_alone(void);

/* Keeps a foreign process's address. False if it is known already. */
bool links_introduce(int process, const void *address, int bytes);

/* After links_setup(), returns when all ranks have called it, and keeps the fabric going until then. */
void links_part(void);
struct error *links_rejoin(void);
bool links_are_parting(void);

void links_teardown(void);

/* As transports_count_unsettled(). */
uint32_t links_count_unsettled(bool (*is_chosen)(int process));

/* A link that is new has no `transport` yet. */
struct net_link *links_find(int process);

/* These make none, and may return NULL. */
struct net_link *links_peek(int process);
struct net_link *links_find_by_endpoint(const struct endpoint *endpoint);

/* Looks the link's address up, and gives it an endpoint. */
struct error *links_connect(struct net_link *link);

/* The name of the link's node, for a message. Valid until the next call. */
const char *links_host(const struct net_link *link);
