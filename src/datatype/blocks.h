/* blocks.h - the inner loops of packing: copying many blocks of one length.
 *
 * Block i of a strided side is at base + i * stride, and of an indexed side at base + offsets[i].
 */
#pragma once

#include <stdint.h>
#include <string.h>

#include "base/compiler.h"

void blocks_copy(char *to, int64_t to_stride, const char *from, int64_t from_stride, int64_t length,
                 int64_t count);
void blocks_gather(char *to, int64_t to_stride, const char *from, const int64_t *offsets, int64_t length,
                   int64_t count);
void blocks_scatter(char *to, const int64_t *offsets, const char *from, int64_t from_stride, int64_t length,
                    int64_t count);

/* Copies from `width` to 2 * `width` bytes as two moves that may overlap. With a constant width these are
 * plain loads and stores. */
static ALWAYS_INLINE void block_copy_ends(char *to, const char *from, int64_t length, int64_t width)
{
    memcpy(to, from, width);
    memcpy(to + length - width, from + length - width, width);
}

/* One block of any length, sparing the usual short ones a call. */
static ALWAYS_INLINE void block_copy(char *to, const char *from, int64_t length)
{
    if (length > 32 || length < 4)
        memcpy(to, from, length);
    else if (length > 16)
        block_copy_ends(to, from, length, 16);
    else if (length >= 8)
        block_copy_ends(to, from, length, 8);
    else
        block_copy_ends(to, from, length, 4);
}
