/* scratch.h - memory for one call's converted arrays: on the stack for a few hundred items, then the heap. */
#pragma once

#include <stddef.h>
#include <stdlib.h>

#include "base/memory.h"
#include "base/numbers.h"

struct scratch_block {
    struct scratch_block *next;
    int64_t room[];
};

struct scratch {
    struct scratch_block *blocks;
    size_t used;
    int64_t room[1024];
};

static inline void scratch_init(struct scratch *scratch)
{
    scratch->blocks = NULL;
    scratch->used = 0;
}

/* Room for `count` items, aligned for an int64_t. */
static inline void *scratch_take(struct scratch *scratch, int64_t count, size_t size)
{
    size_t words = round_up(count * size, sizeof(int64_t)) / sizeof(int64_t);
    if (likely(words <= COUNT_OF(scratch->room) - scratch->used)) {
        scratch->used += words;
        return scratch->room + scratch->used - words;
    }
    struct scratch_block *block = memory_alloc(sizeof *block + words * sizeof(int64_t));
    block->next = scratch->blocks;
    scratch->blocks = block;
    return block->room;
}

static inline void scratch_release(struct scratch *scratch)
{
    while (unlikely(scratch->blocks)) {
        struct scratch_block *block = scratch->blocks;
        scratch->blocks = block->next;
        free(block);
    }
}
