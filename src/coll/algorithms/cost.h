/* cost.h - how long an algorithm takes, in a model after LogGP.
 *
 * Only the ratios of the prices matter. They are round figures for a node of today and for a network of
 * 100 Gbit/s, and the same everywhere, since all members must choose alike. Hence the integers too.
 */
#pragma once

#include <stdint.h>

#include "base/numbers.h"

/* In picoseconds. */
struct prices {
    int64_t latency;      /* of a message, during which the member may send others */
    int64_t overhead;     /* a member's own time for a message */
    int64_t gap;          /* the link's time for a message */
    int64_t passed_byte;  /* its time for a byte that goes one way */
    int64_t swapped_byte; /* and for a byte each way: in a node, one core has to copy both */
};

/* A message is worth about 2 KiB within a node, and 20 KiB across the network. */
static const struct prices NODE_PRICES = {100000, 100000, 0, 50, 100};
static const struct prices NETWORK_PRICES = {1300000, 300000, 10000, 80, 80};

enum { HANDLED_BYTE_PRICE = 25 };

/* What lies on the longest path through an algorithm, or through one phase of it. */
struct work {
    int64_t rounds, messages;
    int64_t passed, swapped; /* bytes */
    int64_t handled;         /* bytes that a member combines or copies */
};

/* `members_per_link` is that of a view. Members that share a link all want it at once. */
static inline int64_t cost_of(struct work work, int members_per_link)
{
    const struct prices *prices = members_per_link > 0 ? &NETWORK_PRICES : &NODE_PRICES;
    int64_t on_link =
        work.messages * prices->gap + work.passed * prices->passed_byte + work.swapped * prices->swapped_byte;
    return work.rounds * prices->latency + work.messages * prices->overhead +
           on_link * larger(1, members_per_link) + work.handled * HANDLED_BYTE_PRICE;
}
