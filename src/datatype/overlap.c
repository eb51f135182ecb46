#include "datatype/overlap.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "datatype/buffer.h"

/* The elements are evenly spaced, so if any two share a byte, the first shares one with another. */
static bool others_overwrite_first(const struct buffer *array, char *packed)
{
    int64_t size = array->type->size;
    memset(packed, 1, size);
    buffer_unpack(array, 0, packed, size);
    memset(packed, 0, size);
    for (int64_t index = 1; index < array->count; index++)
        buffer_unpack(array, index * size, packed, size);
    buffer_pack(array, 0, packed, size);
    return memchr(packed, 0, size) != NULL;
}

struct error *overlap_find(struct datatype *type, int64_t count, bool *is_found)
{
    struct span span = datatype_span(type, count);
    *is_found = count * type->size > span.bytes;
    bool lie_apart = type->extent >= type->true_extent || type->extent <= -type->true_extent;
    if (*is_found || lie_apart || count < 2 || type->size == 0)
        return NULL;
    void *memory = NULL;
    struct error *error = memory_try((size_t)type->size + span.bytes, "a copy of the buffer", &memory);
    if (error)
        return error;
    struct buffer array = {(void *)((uintptr_t)memory + type->size - span.first), count, type};
    *is_found = others_overwrite_first(&array, memory);
    free(memory);
    return NULL;
}
