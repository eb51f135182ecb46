/* bundles.h - several packets in one frame, where each send is a system call.
 *
 * A link has at most one bundle, which fills in a slot. It has its sequence number and has spent its window
 * from the start, so it counts as in flight. Bundles leave when one is full or old, or when the transport is
 * asked for anything else. Should the program not come back, the minder sends them.
 *
 * Threads: after bundles_commit() the transport is lent to the minder. So every way into the transport that
 *          leads to the fabric, the slots or the state of a link begins with bundles_send_all().
 */
#pragma once

#include "transport/net/links.h"

/* As the transport's reserve_in_bundle(), commit_to_bundle() and send_bundle(). */
void *bundles_reserve(struct net_link *link, int64_t bytes);
void bundles_commit(void);
bool bundles_send(struct link *link);

/* A bundle that the fabric cannot take yet stays with its link, until bundles_send() succeeds. */
void bundles_send_all(void);

/* Drops the link's bundle. */
void bundles_forget(struct net_link *link);

/* Hands up the packets of a FRAME_BUNDLE, given all that follows its frame. */
void bundles_unpack(struct net_link *link, const void *start, int64_t bytes, packet_handler *handler);
