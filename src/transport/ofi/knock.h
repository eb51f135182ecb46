/* knock.h - why libfabric's TCP says "not now" to a peer, on and on.
 *
 * It says so while the peer is too busy to answer a new connection, which may rightly last for hours, and
 * just the same while every attempt to connect fails. A connection of Keel's own to the peer's port tells the
 * two apart: the kernel there accepts it even for a process that is stopped.
 */
#pragma once

#include <stdint.h>
#include <sys/socket.h>

#include "base/error.h"

/* All zeroes at first. */
struct knock {
    int64_t due; /* 0 while the provider takes what it is given */
    bool is_under_way;
    int fd;
    int failures; /* in a row */
    int answers;
};

/* The provider has said "not now" again. Returns an error once the peer is known to be out of reach. */
struct error *knock_advance(struct knock *knock, const struct sockaddr *peer);

void knock_stop(struct knock *knock);
