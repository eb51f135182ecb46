/* packet.h - what two engines say to each other.
 *
 * A message travels in one of three ways:
 *
 *     short    SHORT with all its data
 *     eager    OPEN with the first data, then MORE until it is all there
 *     parked   OPEN alone; once the receiver wants the data, it answers
 *                  ACCEPT, and the sender streams DATA, or
 *                  DONE, having read the data itself
 *
 * The first two spend credit. A synchronous eager message is answered by DONE when it is matched. MORE
 * continues the last OPEN and DATA the oldest unfinished ACCEPT, so neither names its message.
 */
#pragma once

#include <stdint.h>

#include "msg/match.h"

enum packet_kind {
    PACKET_SHORT,
    PACKET_OPEN,
    PACKET_MORE,
    PACKET_DATA,
    /* The rest are notes. */
    PACKET_ACCEPT,
    PACKET_DONE,
    PACKET_CANCEL,    /* take this OPEN back unless it is matched */
    PACKET_CANCELLED, /* it was not */
    PACKET_CREDIT,    /* `amount` more may be sent unasked */
    PACKET_RECALL,    /* give back the credit beyond your share */
    PACKET_REFUND,    /* here is `amount` of it */
};

enum open_flag {
    OPEN_EAGER = 1,
    OPEN_SYNCHRONOUS = 2,
    OPEN_STARVED = 4, /* it would be eager if the sender had the credit */
};

/* Every packet starts so. MORE and DATA have nothing else before their data. */
struct packet {
    uint16_t kind;
    uint16_t flags;
    uint32_t token; /* the sender's name for a send that awaits an answer */
};

struct short_packet {
    struct packet head;
    struct envelope envelope;
};

struct open_packet {
    struct packet head;
    struct envelope envelope;
    int64_t bytes;
    uint64_t address; /* of a parked message's data if that is contiguous, or 0 */
};

struct note {
    struct packet head;
    int64_t amount;
};
