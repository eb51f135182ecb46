/* heap.h - blocks of any size that the node's other ranks can map: see mpi/memory/extent.h. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* NULL if the system refuses. `alignment` is a power of two. */
void *heap_alloc(int64_t bytes, int64_t alignment);

/* The same, but it resorts to private memory. `is_wanted` says whether to try the heap at all. */
void *heap_alloc_or_private(bool is_wanted, int64_t bytes, int64_t alignment);

/* Wipes what an earlier block has left in one that the heap has just given. Large ones are always fresh. */
void heap_clear_recycled(void *block, int64_t bytes);

/* For a block from either, or NULL. */
void heap_free(void *block);

/* The place of any stretch of shared memory, or 0 if it is private. */
int64_t heap_place_of(const void *start, int64_t bytes);
