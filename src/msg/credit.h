/* credit.h - the budget for messages that arrive before their receive.
 *
 * Senders pay for eager messages out of a ledger (base/ledger.h). Parked messages that this rank fetches
 * unasked are paid from the same ledger's pool.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "msg/peer.h"

/* What holding a message costs, its record included. */
static inline int64_t credit_cost(int64_t bytes)
{
    return bytes + 192;
}

struct error *credit_setup(void);

/* Gives a new peer its share, in both directions. One of another job has none, and borrows. */
void credit_open(struct peer *peer);

/* Takes back what a dead peer had. What its messages hold follows when they go. */
void credit_close(struct peer *peer);

/* An eager message has arrived unexpected, or has gone again. */
void credit_hold(struct peer *peer, int64_t cost);
void credit_release(struct peer *peer, int64_t cost);

/* An eager message has gone straight to its receive. */
void credit_repay(struct peer *peer, int64_t cost);

/* The peer could not pay for a message. */
void credit_lend(struct peer *peer, int64_t cost);

/* For fetching a parked message unasked. */
bool credit_can_take(int64_t cost);
void credit_take(int64_t cost);
void credit_give_back(int64_t cost);

/* Doubles the budget, unless it has reached the rank's share of the node's memory. It shrinks again by
 * itself when the messages are gone. */
bool credit_grow(void);

void credit_on_note(struct peer *peer, const struct note *note);
