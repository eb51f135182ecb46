/* peer.h - what the engine keeps about another process. Nothing exists before the first contact. */
#pragma once

#include <stdint.h>

#include "base/ledger.h"
#include "base/list.h"
#include "msg/packet.h"
#include "transport/transport.h"

struct peer {
    struct link *link;
    bool is_dead;
    struct account account; /* of credit for eager messages */
    int64_t held_cost;      /* of those that it has sent, and that wait here */

    /* Towards the peer. The three queues hold what the link had no room for, most urgent first. */
    struct list notes;
    struct list sends;   /* whose envelope or eager data has yet to leave */
    struct list streams; /* accepted sends */
    struct list bundled; /* sends that the link has taken, and that may not have left: see bundled.h */
    struct list backlog; /* its place among the peers with something queued */
    int64_t refused_at;  /* since when the link has had room for a DONE and yet not taken it, or 0 */

    /* From the peer. */
    struct arrival *filling; /* what MORE continues, or NULL */
    struct list accepted;    /* what DATA continues */
    struct list reading;     /* arrivals whose read has started */

    /* Of a foreign one: see foreign/ties.h. */
    bool has_finalized; /* it counts as dead, but has not failed */
    bool is_released;
    int echoes_due;
};

/* For every process that has a number by now. */
void peer_make_room(void);
void peer_teardown(void);

struct peer *peer_of_process(int process);
struct peer *peer_peek(int process); /* NULL before the first contact */
struct peer *peer_of_link(struct link *link);

/* Nothing more comes from a dead peer, and notes to it are dropped. */
void peer_bury(struct peer *peer);

/* Sends a note now, or as soon as there is room. Notes keep their order. */
void peer_send_note(struct peer *peer, struct note note);

/* Sends queued notes while there is room, and says whether any left. */
bool peer_flush_notes(struct peer *peer);

/* Whether more is queued than words of credit, which a peer can do without. */
bool peer_awaits_backlog(const struct peer *peer);

/* Whether a queued DONE should leave after a few more polls here, as while a connection is being made. */
bool peer_any_answer_is_imminent(void);

/* The peers with something queued. */
extern struct list peer_backlog;
void peer_mark_backlog(struct peer *peer);
