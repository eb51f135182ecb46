/* packet.h - what two engines say to each other.
 *
 * A message travels in one of three ways:
 *
 *     short    SHORT with all its data
 *     eager    OPEN with the first data, then MORE until it is all there
 *     parked   OPEN alone, or with a ticket to read the data by. Once the receiver wants the data, it answers
 *                  DONE, having read it all, or
 *                  ACCEPT, for the rest. The sender streams DATA, or sends the next ticket in an OFFER,
 *                  which is answered in the same way
 *
 * The first two spend credit. A synchronous eager message is answered by DONE when it is matched. MORE
 * continues the last OPEN, and DATA and OFFER the oldest unfinished ACCEPT, so they do not name their
 * message.
 */
#pragma once

#include <stdint.h>

#include "base/hash.h"
#include "msg/match.h"

enum packet_kind {
    PACKET_SHORT,
    PACKET_OPEN,
    PACKET_MORE,
    PACKET_DATA,
    PACKET_OFFER,
    /* The rest are notes. */
    PACKET_ACCEPT, /* from byte `amount` on */
    PACKET_DONE,
    PACKET_CANCEL,    /* take this OPEN back unless it is matched */
    PACKET_CANCELLED, /* it was not */
    PACKET_RECALL,    /* the same for an eager message, by packet_name(); answered by CANCELLED or DONE */
    PACKET_REVOKE,    /* the context `amount`; only where no agent can tell the receiver */
    PACKET_LEDGER,    /* `flags` is an enum ledger_word */
    PACKET_CALL,      /* answered by an ECHO */
    PACKET_ECHO,
};

enum open_flag {
    OPEN_EAGER = 1,
    OPEN_SYNCHRONOUS = 2,
    OPEN_STARVED = 4, /* it would be eager if the sender had the credit */
    OPEN_TICKET = 8,
    OPEN_FAREWELL = 16, /* empty and without credit, yet not to be answered: see msg_set_parting() */
};

/* What the receiver would rather have: a ticket, or else data that is written with an enum stores. */
enum { ACCEPT_STORES_MASK = 3, ACCEPT_TICKET = 4 };

/* Every packet starts so. MORE, DATA and OFFER have nothing else before their data or ticket. */
struct packet {
    uint16_t kind;
    uint16_t flags;
    uint32_t token; /* the sender's name for a send that awaits an answer; otherwise its mark, or 0 */
};

struct short_packet {
    struct packet head;
    struct envelope envelope;
};

struct open_packet {
    struct packet head;
    struct envelope envelope;
    int64_t bytes;
};

struct note {
    struct packet head;
    int64_t amount;
};

/* Marks come round again, while an old message may still wait. It cannot have the same envelope as a later
 * one that has been matched. */
static inline int64_t packet_name(struct envelope envelope, uint32_t mark)
{
    return (int64_t)hash_add(hash_add(hash_add(0, envelope.context), envelope.tag), mark);
}
