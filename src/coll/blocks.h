/* blocks.h - memory that holds one block of data for each member of a team. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/numbers.h"
#include "base/ranks.h"
#include "datatype/buffer.h"

/* Regular blocks are alike and follow one another. The others are laid out by arrays, which are read while a
 * call starts and not later. */
struct blocks {
    struct buffer first;           /* of regular blocks; otherwise just the base and the type */
    int64_t total;                 /* if not 0, regular blocks end after this many elements */
    const int64_t *counts;         /* NULL for regular blocks */
    const int64_t *displacements;  /* in extents; in bytes if there are `types` */
    struct datatype *const *types; /* NULL if all blocks have one type */
    const struct ranks *bundles;   /* if not NULL, block i is blocks bundles[i] to bundles[i + 1] - 1 of those
                                      above, all of which follow one another in memory */
};

/* `count` elements from the one at `index` on. The sum is of integers because the base may be MPI_BOTTOM. */
static inline struct buffer elements_at(const void *base, int64_t index, int64_t count, struct datatype *type)
{
    return (struct buffer){(void *)((uintptr_t)base + (uintptr_t)(index * type->extent)), count, type};
}

/* Cuts a buffer into regular blocks, of which the last ones may be short or empty. */
static inline struct blocks blocks_cut(struct buffer whole, int members)
{
    int64_t each = (whole.count + members - 1) / members;
    return (struct blocks){.first = {whole.base, each, whole.type}, .total = whole.count};
}

static inline struct blocks blocks_irregular(const void *base, const int64_t *counts,
                                             const int64_t *displacements, struct datatype *type)
{
    return (struct blocks){{(void *)base, 0, type}, .counts = counts, .displacements = displacements};
}

/* Each block has a type of its own, and displacements count bytes. */
static inline struct blocks blocks_typed(const void *base, const int64_t *counts,
                                         const int64_t *displacements, struct datatype **types)
{
    struct blocks blocks = blocks_irregular(base, counts, displacements, datatype_byte);
    blocks.types = types;
    return blocks;
}

static inline bool blocks_are_regular(const struct blocks *blocks)
{
    return blocks->counts == NULL;
}

/* Whether they are known to follow one another in memory. */
static inline bool blocks_are_adjacent(const struct blocks *blocks)
{
    return blocks_are_regular(blocks) || blocks->bundles;
}

static inline bool blocks_are_in_place(const struct blocks *blocks)
{
    return blocks->first.base == MPI_IN_PLACE;
}

/* The blocks of members `first` to `end` - 1, which must follow one another in memory. */
static inline struct buffer blocks_range(const struct blocks *blocks, int first, int end)
{
    if (unlikely(blocks->bundles)) {
        first = ranks_at(blocks->bundles, first);
        end = ranks_at(blocks->bundles, end);
    }
    int64_t from = first * blocks->first.count;
    int64_t to = end * blocks->first.count;
    if (blocks->counts) {
        from = blocks->displacements[first];
        to = blocks->displacements[end - 1] + blocks->counts[end - 1];
    } else if (blocks->total) {
        from = smaller(from, blocks->total);
        to = smaller(to, blocks->total);
    }
    return elements_at(blocks->first.base, from, to - from, blocks->first.type);
}

static inline struct buffer blocks_at(const struct blocks *blocks, int member)
{
    if (!blocks->types)
        return blocks_range(blocks, member, member + 1);
    if (blocks->counts[member] == 0) /* its type may be missing */
        return buffer_of_bytes(NULL, 0);
    uintptr_t base = (uintptr_t)blocks->first.base + (uintptr_t)blocks->displacements[member];
    return (struct buffer){(void *)base, blocks->counts[member], blocks->types[member]};
}

static inline int64_t blocks_bytes_at(const struct blocks *blocks, int member)
{
    struct buffer block = blocks_at(blocks, member);
    return buffer_bytes(&block);
}

static inline int64_t blocks_total_bytes(const struct blocks *blocks, int members)
{
    if (blocks_are_adjacent(blocks)) {
        struct buffer whole = blocks_range(blocks, 0, members);
        return buffer_bytes(&whole);
    }
    int64_t bytes = 0;
    for (int member = 0; member < members; member++)
        bytes += blocks_bytes_at(blocks, member);
    return bytes;
}
