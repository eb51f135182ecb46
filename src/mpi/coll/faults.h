/* faults.h - what can be wrong with a collective's buffers, and the words for it. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"
#include "coll/blocks.h"

/* `name` is the parameter's. */
COLD struct error *fault_in_place(const char *name);
COLD struct error *fault_null(const char *name, const struct buffer *buffer);
COLD struct error *fault_same_memory(void);
COLD struct error *fault_too_long(void);

/* A null base alone is no fault: it is also MPI_BOTTOM, under a type that holds absolute addresses. */
static inline bool fault_is_null(const struct buffer *buffer)
{
    return !buffer->base && buffer->type->true_lb == 0 && buffer_bytes(buffer) > 0;
}

NOINLINE struct error *fault_in_irregular_blocks(const struct blocks *blocks, int size, const char *name);

/* For memory with `size` blocks. The binding has checked the first of regular ones. */
static inline struct error *fault_in_blocks(const struct blocks *blocks, int size, const char *name)
{
    if (!blocks_are_regular(blocks))
        return fault_in_irregular_blocks(blocks, size, name);
    int64_t bytes = 0;
    return __builtin_mul_overflow(buffer_bytes(&blocks->first), size, &bytes) ? fault_too_long() : NULL;
}
