/* faults.h - the words for what can be wrong with a collective's buffers. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"
#include "datatype/buffer.h"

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
