/* pack.h - MPI_Pack and its relatives.
 *
 * Packed data is the stream that a send would carry, with no header: the size is exact, and packed bytes can
 * be received as the original types. `position` moves only on success.
 */
#pragma once

#include <stdint.h>

#include "datatype/buffer.h"

struct comm;

struct error *pack_into(const struct buffer *data, void *packed, int64_t size, int64_t *position,
                        struct comm *comm);
struct error *pack_from(const void *packed, int64_t size, int64_t *position, const struct buffer *data,
                        struct comm *comm);
struct error *pack_size(int64_t count, const struct datatype *type, struct comm *comm, int64_t *size);

struct error *pack_external_into(const char *representation, const struct buffer *data, void *packed,
                                 int64_t size, int64_t *position);
struct error *pack_external_from(const char *representation, const void *packed, int64_t size,
                                 int64_t *position, const struct buffer *data);
struct error *pack_external_size(const char *representation, int64_t count, const struct datatype *type,
                                 int64_t *size);
