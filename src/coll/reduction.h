/* reduction.h - one member's operands in a reduction. */
#pragma once

#include <stdint.h>

#include "coll/blocks.h"
#include "datatype/op.h"

/* Members agree on the count and on the type's size, but each may lay its elements out in its own way. */
struct reduction {
    const void *input; /* never MPI_IN_PLACE, but it may be `output` */
    void *output;
    int64_t count; /* in a reduce-scatter, of all blocks together */
    struct datatype *type;
    struct op *op;
};

static inline int64_t reduction_bytes(const struct reduction *reduction)
{
    return reduction->count * reduction->type->size;
}

static inline struct buffer reduction_input(const struct reduction *reduction)
{
    return (struct buffer){(void *)reduction->input, reduction->count, reduction->type};
}

static inline struct buffer reduction_output(const struct reduction *reduction)
{
    return (struct buffer){reduction->output, reduction->count, reduction->type};
}

/* The reduction of up to `limit` elements, from the one at `index` on. */
static inline struct reduction reduction_part(const struct reduction *whole, int64_t index, int64_t limit)
{
    return (struct reduction){
        .input = elements_at(whole->input, index, 0, whole->type).base,
        .output = elements_at(whole->output, index, 0, whole->type).base,
        .count = clamp(whole->count - index, 0, limit),
        .type = whole->type,
        .op = whole->op,
    };
}
