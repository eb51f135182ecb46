/* payload.h - copying between a program's buffer and a packet. */
#pragma once

#include <string.h>

#include "datatype/buffer.h"

/* Calling memcpy() costs more than moving the few words that most messages have. */
static ALWAYS_INLINE void payload_copy(char *to, const char *from, int64_t bytes)
{
    if (bytes >= 8 && bytes <= 16) {
        memcpy(to, from, 8);
        memcpy(to + bytes - 8, from + bytes - 8, 8);
    } else if (bytes == 4) {
        memcpy(to, from, 4);
    } else if (bytes > 0) {
        memcpy(to, from, bytes);
    }
}

static ALWAYS_INLINE void payload_pack(const struct buffer *data, int64_t offset, void *packed, int64_t bytes)
{
    if (likely(buffer_is_contiguous(data)))
        payload_copy(packed, buffer_start(data) + offset, bytes);
    else
        buffer_pack(data, offset, packed, bytes);
}

static ALWAYS_INLINE void payload_unpack(const struct buffer *data, int64_t offset, const void *packed,
                                         int64_t bytes)
{
    if (likely(buffer_is_contiguous(data)))
        payload_copy(buffer_start(data) + offset, packed, bytes);
    else
        buffer_unpack(data, offset, packed, bytes);
}
