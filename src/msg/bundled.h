/* bundled.h - short sends that share one trip through the network with the others of their burst.
 *
 * Such a send is in its peer's `bundled`, and is not complete until the bundle has left. The transport sees
 * to that within a fraction of a millisecond, whether or not the program makes another call. A bundle that
 * the network has refused is tried again in each round of progress, as any other packet is.
 */
#pragma once

#include "msg/outgoing.h"

static inline bool bundled_may_go_to(const struct peer *peer)
{
    return peer->link->transport->reserve_in_bundle != NULL;
}

/* For the first send in a queue. False, having changed nothing, if it is to leave by itself. */
bool bundled_add(struct send *send);

/* Has the peer's bundle leave, completes its sends, and says whether there were any. */
bool bundled_complete(struct peer *peer);
