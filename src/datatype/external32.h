/* external32.h - MPI's portable representation: big-endian, IEEE, with fixed sizes and no gaps.
 *
 * The external form of a buffer takes count * type->external_size bytes.
 */
#pragma once

#include "base/error.h"
#include "datatype/buffer.h"

/* Fails if a long or a wide character does not fit in the fewer bytes that it is given. */
struct error *external32_pack(const struct buffer *buffer, void *external);
void external32_unpack(const struct buffer *buffer, const void *external);

/* Only the first `bytes` of the buffer's stream, which end between two basic values. */
void external32_unpack_first(const struct buffer *buffer, const void *external, int64_t bytes);
