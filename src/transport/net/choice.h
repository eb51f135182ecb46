/* choice.h - which network a job uses. */
#pragma once

#include "transport/net/fabric.h"

/* Called by every rank: the fastest network that KEEL_TRANSPORTS allows and every node has, and an interface
 * that reaches the other nodes. */
struct error *choice_agree(const struct fabric **fabric, struct uplink *uplink);
