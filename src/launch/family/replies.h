/* replies.h - what a launcher remembers of its own nodes' requests to spawn.
 *
 * A tree that heals repeats the requests that it has seen no reply to. So a reply is kept, to be sent again,
 * until a later ticket shows that its node has had it.
 */
#pragma once

#include "launch/protocol.h"

/* False for a request that has been heard before. */
bool replies_admit(struct spawn_ticket ticket, int node_count);

/* These two are for tickets that have been admitted. */
void replies_keep(const struct spawn_reply *reply);
const struct spawn_reply *replies_find(struct spawn_ticket ticket);
