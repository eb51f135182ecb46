/* parcels.h - what an origin has asked of targets and not yet had answered.
 *
 * Small orders to one target share a parcel, which leaves when it is full or the program synchronises. A
 * window has a bounded number of parcels; beyond that, the origin waits for replies.
 *
 * Death: a parcel to a dead target ends with an error, for its request or else for the next flush.
 */
#pragma once

#include "datatype/buffer.h"
#include "mpi/window/served/order.h"
#include "mpi/window/state.h"
#include "mpi/window/waits.h"

enum { ALL_TARGETS = -1 };

/* Where the data that an order fetches is to go. */
struct delivery {
    struct buffer to;
    int64_t offset, bytes;
};

/* Room for an order of `bytes` in all, which the caller fills before it waits. `delivery` may be NULL, and so
 * may `transfer`, here and below; otherwise the parcel becomes a part of it. */
struct order *parcels_add(struct win *win, int rank, int64_t bytes, const struct delivery *delivery,
                          struct transfer *transfer);

/* Sends an ORDER_LONG_PUT of `data`, or an ORDER_LONG_GET into it. */
void parcels_send_long(struct win *win, int rank, const struct order *order, const struct buffer *data,
                       struct transfer *transfer);

/* Waits until one more parcel is allowed. */
void parcels_await_room(struct win *win);

/* Counts an operation that travels some other way as a parcel, and takes over its request. That completes
 * once the data is in place, at the target too. Call parcels_await_room() before starting it. */
void parcels_adopt(struct win *win, int rank, struct request *request, struct transfer *transfer);

/* Sends the parcel that is being filled, if there is one. */
void parcels_dispatch(struct win *win, int rank);

/* Waits for the parcels that have left already. */
void parcels_await_sent(struct win *win, int rank);

/* Sends what is being filled, waits for all that was asked so far, and returns the first error among it. */
struct error *parcels_flush(struct win *win, int rank, enum completion completion);

/* A tag that no reply on its way has. */
int parcels_new_tag(struct win *win);
