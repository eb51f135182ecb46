/* readings.h - fetching a message's data straight from its sender's buffer, by a ticket.
 *
 * libfabric cannot call a read back, and one from a dead peer may go on writing at any later time. So in a
 * job that survives deaths, reads land in a buffer of Keel's own, which can be left to the fabric.
 */
#pragma once

#include "transport/net/links.h"

enum { MOST_READS = 32 };

/* As the transport's read(). */
enum attempt readings_start(struct link *link, void *to, const struct ticket *ticket, int64_t bytes,
                            read_handler *on_end, void *context);

/* Drops the reads from a link, without a word to their handlers. */
void readings_forget(struct net_link *link);

/* Starts the reads that can go on, and says whether any did. */
bool readings_advance(void);

bool readings_are_in_flight(void);
/* Whether a read waits for the fabric to take it. */
bool readings_have_backlog(void);

/* After the fabric is closed. */
void readings_teardown(void);
