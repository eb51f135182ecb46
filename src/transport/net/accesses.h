/* accesses.h - writing and reading memory that another process has put on show, with no help from its engine.
 *
 * An access starts at once or is declined, and the caller then has packets do the job. So nothing is queued
 * here, and the bounds on pinned memory and on operations in flight can make an access slower but not fail.
 * Short ones are copied through a stage that is registered once; a long one registers its buffer until it
 * ends. Once the fabric has begun one, any error is an outage of the link.
 *
 * A job that survives deaths puts nothing on show. A region cannot be taken back from writers that have not
 * heard of a failure yet, and on a card a write with a closed key breaks the connection.
 */
#pragma once

#include "transport/net/links.h"

enum { MOST_ACCESSES = 64 };

/* The calls of struct transport. */
struct ticket *accesses_show(void *start, int64_t bytes);
enum attempt accesses_start(struct link *link, const struct remote_access *wanted);

/* Ends the accesses to a link as failed. */
void accesses_forget(struct net_link *link);

bool accesses_are_in_flight(void);

/* After the fabric is closed. */
void accesses_teardown(void);
