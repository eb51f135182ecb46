/* One loop is written here. Inlining it with constant arguments makes a version for each kind of side and
 * each class of length, with no branch and no call inside. */
#include "datatype/blocks.h"

#include <stdbool.h>

enum { BLOCKS_AHEAD = 24 };

struct side {
    char *base;
    bool is_indexed;
    int64_t stride;
    const int64_t *offsets;
};

static ALWAYS_INLINE struct side strided(const char *base, int64_t stride)
{
    return (struct side){.base = (char *)base, .stride = stride};
}

static ALWAYS_INLINE struct side indexed(const char *base, const int64_t *offsets)
{
    return (struct side){.base = (char *)base, .is_indexed = true, .offsets = offsets};
}

static ALWAYS_INLINE char *block_at(struct side side, int64_t index)
{
    return side.base + (side.is_indexed ? side.offsets[index] : index * side.stride);
}

static ALWAYS_INLINE void copy_exactly(struct side to, struct side from, int64_t length, int64_t count)
{
    /* With a cache line for each block, the processor's own prefetching falls behind. */
    struct side sparse = to.stride > from.stride ? to : from;
    int64_t i = 0;
    for (; sparse.stride >= CACHE_LINE && i + BLOCKS_AHEAD < count; i++) {
        __builtin_prefetch(block_at(sparse, i + BLOCKS_AHEAD));
        memcpy(block_at(to, i), block_at(from, i), length);
    }
#pragma GCC unroll 4
    for (; i < count; i++)
        memcpy(block_at(to, i), block_at(from, i), length);
}

static ALWAYS_INLINE void copy_by_ends(struct side to, struct side from, int64_t length, int64_t count,
                                       int64_t width)
{
    for (int64_t i = 0; i < count; i++)
        block_copy_ends(block_at(to, i), block_at(from, i), length, width);
}

static ALWAYS_INLINE void copy(struct side to, struct side from, int64_t length, int64_t count)
{
    if (length == 8)
        copy_exactly(to, from, 8, count);
    else if (length == 4)
        copy_exactly(to, from, 4, count);
    else if (length == 16)
        copy_exactly(to, from, 16, count);
    else if (length == 1)
        copy_exactly(to, from, 1, count);
    else if (length == 2)
        copy_exactly(to, from, 2, count);
    else if (length < 4)
        copy_by_ends(to, from, length, count, 2);
    else if (length < 8)
        copy_by_ends(to, from, length, count, 4);
    else if (length < 16)
        copy_by_ends(to, from, length, count, 8);
    else if (length <= 32)
        copy_by_ends(to, from, length, count, 16);
    else if (length <= 64)
        copy_by_ends(to, from, length, count, 32);
    else
        for (int64_t i = 0; i < count; i++)
            memcpy(block_at(to, i), block_at(from, i), length);
}

void blocks_copy(char *to, int64_t to_stride, const char *from, int64_t from_stride, int64_t length,
                 int64_t count)
{
    copy(strided(to, to_stride), strided(from, from_stride), length, count);
}

void blocks_gather(char *to, int64_t to_stride, const char *from, const int64_t *offsets, int64_t length,
                   int64_t count)
{
    copy(strided(to, to_stride), indexed(from, offsets), length, count);
}

void blocks_scatter(char *to, const int64_t *offsets, const char *from, int64_t from_stride, int64_t length,
                    int64_t count)
{
    copy(indexed(to, offsets), strided(from, from_stride), length, count);
}
