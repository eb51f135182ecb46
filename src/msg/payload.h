/* payload.h - copying between a program's buffer and a packet. */
#pragma once

#include <string.h>

#include "base/copy.h"
#include "datatype/shared.h"
#include "transport/transport.h"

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

/* Copies out of a packet, to wait for a receive. */
static inline void payload_keep(char *to, const void *packed, int64_t bytes)
{
    if (bytes < COPY_SHARED_FROM)
        payload_copy(to, packed, bytes);
    else
        copy_from_shared(to, packed, bytes, 0);
}

static ALWAYS_INLINE void payload_pack(struct link *link, const struct buffer *data, int64_t offset,
                                       void *packed, int64_t bytes)
{
    if (likely(buffer_is_contiguous(data) && bytes < COPY_SHARED_FROM))
        payload_copy(packed, buffer_start(data) + offset, bytes);
    else
        buffer_pack_shared(&link->store_race, data, offset, packed, bytes);
}

static ALWAYS_INLINE void payload_unpack(const struct buffer *data, int64_t offset, const void *packed,
                                         int64_t bytes)
{
    if (likely(buffer_is_contiguous(data) && bytes < COPY_SHARED_FROM))
        payload_copy(buffer_start(data) + offset, packed, bytes);
    else
        buffer_unpack_shared(data, offset, packed, bytes);
}
