/* route.h - chooses how a large message's data comes: read from the sender's memory, or in packets, which the
 * sender writes through its cache, past it, or with memcpy().
 *
 * Within a node, which is faster depends on the processor, on how far apart the two cores are, and on whether
 * the sender is in the library to help. So all four are timed on the program's own messages, for each order
 * of size.
 */
#pragma once

#include "msg/arrival.h"

/* The transport's read(), for the arrival as context. REFUSED also where packets are the better way, and
 * the arrival then has the advice for their sender. */
enum attempt route_read(struct arrival *arrival, void *to, const struct ticket *ticket, int64_t bytes,
                        read_handler *on_end);

/* The last packet of a message has come. */
void route_end_pipeline(const struct arrival *arrival);

/* The rest of a message will never come. */
void route_forget(const struct arrival *arrival);
