#include "datatype/shared.h"

#include "base/numbers.h"

/* Scattered data goes by way of the first-level cache, where it costs little, so that whole lines cross to
 * the other core. */
enum { STAGE_BYTES = 8 * KIB };

static NOINLINE void pack_in_stages(struct store_race *race, const struct buffer *buffer, int64_t offset,
                                    char *packed, int64_t bytes)
{
    _Alignas(CACHE_LINE) char stage[STAGE_BYTES + COPY_SHARED_FROM];
    for (int64_t done = 0, length = 0; done < bytes; done += length) {
        length = bytes - done > (int64_t)sizeof stage ? STAGE_BYTES : bytes - done;
        buffer_pack(buffer, offset + done, stage, length);
        copy_to_shared(race, packed + done, stage, length);
    }
}

NOINLINE void buffer_pack_shared(struct store_race *race, const struct buffer *buffer, int64_t offset,
                                 void *packed, int64_t bytes)
{
    if (bytes < COPY_SHARED_FROM || (race->is_warm && !buffer_is_contiguous(buffer)))
        buffer_pack(buffer, offset, packed, bytes);
    else if (buffer_is_contiguous(buffer))
        copy_to_shared(race, packed, buffer_start(buffer) + offset, bytes);
    else
        pack_in_stages(race, buffer, offset, packed, bytes);
}

NOINLINE void buffer_unpack_shared(const struct buffer *buffer, int64_t offset, const void *packed,
                                   int64_t bytes)
{
    if (bytes >= COPY_SHARED_FROM && buffer_is_contiguous(buffer))
        copy_from_shared(buffer_start(buffer) + offset, packed, bytes, offset);
    else
        buffer_unpack(buffer, offset, packed, bytes);
}
