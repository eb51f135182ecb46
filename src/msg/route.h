/* route.h - chooses how a large message's data comes: read from the sender's memory, or streamed in packets.
 *
 * Which is faster depends on the processor, on how far apart the two cores are, and on whether the sender is
 * in the library to help. So both are timed on the program's own messages, for each order of size.
 */
#pragma once

#include "msg/arrival.h"

/* Reads a parked message's data if that is possible and the better way. If not, the caller asks for it. */
bool route_try_read(struct arrival *arrival);

/* The last packet of a message has come. */
void route_end_pipeline(const struct arrival *arrival);
