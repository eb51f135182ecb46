/* inflow.h - getting an arrival's data to where it belongs: its receive once it has one, and until then its
 * store. When a receive has it all, the request completes and the arrival is freed. */
#pragma once

#include "msg/arrival.h"

void inflow_answer(const struct arrival *arrival, enum packet_kind kind);

/* The next piece of the data has come. */
void inflow_take(struct arrival *arrival, const void *piece, int64_t bytes);

/* MORE, DATA and OFFER. */
void inflow_on_packet(struct peer *peer, const struct packet *packet, int64_t length);

/* Starts to get a parked message's data. It has a receive or a store by now. */
void inflow_pull(struct arrival *arrival);

/* Its sender is dead and its data incomplete. That is the end of it, unless it still waits for a receive. */
void inflow_abandon(struct arrival *arrival);

/* The same for all whose data was on its way from a peer. */
void inflow_abandon_all(struct peer *peer);

/* For a message with a store that has got a receive, or is no longer wanted. */
void inflow_settle(struct arrival *arrival);
