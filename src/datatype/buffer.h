/* buffer.h - the program's data, seen as a stream of packed bytes that can be read or written anywhere. */
#pragma once

#include <stdint.h>

#include "datatype/datatype.h"

struct buffer {
    void *base; /* may be MPI_BOTTOM, which is NULL */
    int64_t count;
    struct datatype *type;
};

static inline struct buffer buffer_of_bytes(const void *base, int64_t bytes)
{
    return (struct buffer){(void *)base, bytes, datatype_byte};
}

static inline int64_t buffer_bytes(const struct buffer *buffer)
{
    return buffer->count * buffer->type->size;
}

/* Whether the packed bytes are the bytes at buffer_start(). */
static inline bool buffer_is_contiguous(const struct buffer *buffer)
{
    return buffer->type->is_dense || (buffer->count <= 1 && !buffer->type->layout.pattern);
}

static inline char *buffer_start(const struct buffer *buffer)
{
    return (char *)((uintptr_t)buffer->base + buffer->type->true_lb);
}

/* These copy `bytes` of the stream from `offset` on, which need not fall between elements. Finding the
 * offset takes time logarithmic in the type's size, so a caller keeps no state between pieces. */
void buffer_pack(const struct buffer *buffer, int64_t offset, void *packed, int64_t bytes);
void buffer_unpack(const struct buffer *buffer, int64_t offset, const void *packed, int64_t bytes);

/* Copies the first `bytes` of one stream over those of another, with no allocation. */
void buffer_copy(const struct buffer *to, const struct buffer *from, int64_t bytes);

/* The same from `offset` on, in both streams. */
void buffer_copy_part(const struct buffer *to, const struct buffer *from, int64_t offset, int64_t bytes);
