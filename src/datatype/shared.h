/* shared.h - buffer_pack() and buffer_unpack() for packed bytes that another core reads, or has written. */
#pragma once

#include "base/copy.h"
#include "datatype/buffer.h"

void buffer_pack_shared(struct store_race *race, const struct buffer *buffer, int64_t offset, void *packed,
                        int64_t bytes);
void buffer_unpack_shared(const struct buffer *buffer, int64_t offset, const void *packed, int64_t bytes);
