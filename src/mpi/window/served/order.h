/* order.h - what an origin asks of a target.
 *
 * A parcel is one message: a head, then orders, each aligned to 8 bytes. An order is followed by its
 * stretches, then by its data. An operation that is too large for one order is cut into several, each of
 * which describes only its own piece of the target's memory. So a target keeps no datatypes, and needs room
 * for one parcel.
 *
 * The target carries parcels out in the order sent, and answers each with one reply: what its orders fetched,
 * or one byte if that is nothing. An empty reply says that an order was refused.
 */
#pragma once

#include <stdint.h>

#include "base/numbers.h"

enum { PARCEL_BYTES = 60 * KIB, ORDER_DATA_BYTES = 48 * KIB, ORDER_STRETCHES = 512 };

enum order_kind {
    ORDER_PUT,
    ORDER_GET,
    ORDER_ACCUMULATE,
    ORDER_GET_ACCUMULATE, /* it has no data under MPI_NO_OP */
    ORDER_SWAP,           /* its data is the new value, then the expected one */
    ORDER_UNLOCK,

    /* The rest travel alone. */
    ORDER_LONG_PUT,    /* the data follows in a message of its own, straight into the window */
    ORDER_LONG_GET,    /* the reply comes straight out of the window */
    ORDER_LOCK_SHARED, /* the reply to these two is an int: LOCK_GRANTED, or the dead member that holds it */
    ORDER_LOCK_EXCLUSIVE,
    ORDER_INSIST, /* stop giving way to writers; it has no reply */
};

enum { LOCK_GRANTED = -1 };

struct parcel_head {
    int64_t reply_tag;
};

struct order {
    uint16_t kind;
    uint16_t op, type;      /* the handles of predefined objects, in an accumulate */
    uint16_t stretch_count; /* 0 if the memory is contiguous */
    uint64_t address;
    int64_t bytes;
};

/* Evenly spaced runs of one length. A column of a matrix is one stretch. */
struct stretch {
    int64_t offset; /* from the order's address */
    int32_t stride;
    uint16_t length, count;
};

struct lone_order {
    struct parcel_head head;
    struct order order;
};
