/* operation.h - a put, get or accumulate whose arguments have been checked, on its way to be carried out. */
#pragma once

#include "datatype/buffer.h"
#include "datatype/op.h"
#include "datatype/predefined.h"

enum operation_kind { OPERATION_PUT, OPERATION_GET, OPERATION_ACCUMULATE, OPERATION_SWAP };

struct operation {
    enum operation_kind kind;
    int rank;
    int64_t bytes;               /* of the packed streams; not 0 */
    const struct buffer *origin; /* what goes to the target, or NULL */
    const struct buffer *result; /* for what was there before, or NULL */
    struct buffer target;        /* in the target's address space */
    char *mapped;                /* what `target.base` is here, if `is_mapped` */
    bool is_mapped;

    const struct op *op;     /* of an accumulate */
    const struct unit *unit; /* of an accumulate or a swap: the values that are each changed atomically */
    const void *expected;    /* of a swap */
};

/* The most whole values that fit in `limit` bytes. */
static inline int64_t operation_piece(const struct operation *operation, int64_t limit)
{
    return operation->unit ? limit - limit % operation->unit->size : limit;
}
