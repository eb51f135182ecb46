/* greetings.h - making sure of a new connection before anything that matters is trusted to it.
 *
 * libfabric's TCP reuses the record of a closed connection with the old peer's pid in it. If the next peer
 * dials at the same moment as it is dialled, the provider takes that for a restart, and closes a connection
 * that may already carry packets. So on that fabric a link opens with a hello, which is repeated
 * until it is answered. After a round trip, the race is over.
 */
#pragma once

#include "transport/net/links.h"

/* The slow half of what follows. */
COLD bool greetings_try(struct net_link *link);

/* Whether the link may carry packets and accesses. If not, ask again later: that drives the greeting. */
static inline bool greetings_allow(struct net_link *link)
{
    return likely(link->greeting.is_over) || greetings_try(link);
}

/* A FRAME_HELLO has come, with the sender's address. This is safe while the rank is parting. */
void greetings_answer(struct net_link *link, const void *address, int64_t address_bytes);

/* Whether a send that has failed on the link was a greeting that can be repeated. */
bool greetings_excuse_failure(struct net_link *link);
