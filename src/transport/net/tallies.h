/* tallies.h - finding out that a fabric has lost frames without saying so.
 *
 * When a TCP connection of libfabric's breaks, what was on its way is gone, and the next send makes a new
 * one. So every few seconds a rank tells its peers how many frames it has sent them, until they confirm it.
 * The tally cannot overtake them, and one that has heard fewer begins an outage. No time limit is involved,
 * so a peer may take as long as it likes.
 */
#pragma once

#include "transport/net/links.h"

/* Sends the tallies that are due. It reads the clock. */
void tallies_send(void);

/* A FRAME_TALLY or FRAME_RECEIPT has come. */
void tallies_hear(struct net_link *link, int kind, int64_t count);
