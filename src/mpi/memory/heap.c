/* A large block has an extent to itself. Small ones are rounded up to a power of two, and those of one size
 * share an extent. */
#include "mpi/memory/heap.h"

#include <search.h>
#include <string.h>

#include "base/list.h"
#include "base/memory.h"
#include "mpi/memory/extent.h"

enum { ARENA_BYTES = 2 * MIB, LARGEST_ORDER = 19 };

struct arena {
    struct list link; /* among those with room for a small block */
    struct extent extent;
    int64_t block_bytes;
    int64_t carved_bytes;
    int live_blocks;
    void *freed; /* each starts with a pointer to the next */
};

static void *arenas; /* a tsearch() tree */
static struct list roomy[LARGEST_ORDER + 1];

/* Extents that overlap are equal, so an address finds its arena. */
static int by_extent(const void *left, const void *right)
{
    const struct extent *first = &((const struct arena *)left)->extent;
    const struct extent *second = &((const struct arena *)right)->extent;
    if ((uintptr_t)first->start + first->bytes <= (uintptr_t)second->start)
        return -1;
    return (uintptr_t)second->start + second->bytes <= (uintptr_t)first->start;
}

static struct arena *arena_of(const void *address)
{
    struct arena **found = tfind(&(struct arena){.extent = {(char *)address, 1, 0}}, &arenas, by_extent);
    return found ? *found : NULL;
}

static struct arena *new_arena(int64_t bytes, int64_t alignment, int64_t block_bytes)
{
    struct extent extent;
    if (!extent_take(bytes, alignment, &extent))
        return NULL;
    struct arena *arena = memory_alloc(sizeof *arena);
    *arena = (struct arena){.extent = extent, .block_bytes = block_bytes};
    list_init(&arena->link);
    memory_required(tsearch(arena, &arenas, by_extent));
    return arena;
}

static void free_arena(struct arena *arena)
{
    list_remove(&arena->link);
    tdelete(arena, &arenas, by_extent);
    extent_return(&arena->extent);
    free(arena);
}

static void *alloc_small(int order)
{
    struct list *candidates = &roomy[order];
    if (!candidates->next)
        list_init(candidates);
    if (list_is_empty(candidates)) {
        struct arena *fresh = new_arena(ARENA_BYTES, 1, INT64_C(1) << order);
        if (!fresh)
            return NULL;
        list_append(candidates, &fresh->link);
    }
    struct arena *arena = CONTAINER_OF(candidates->next, struct arena, link);
    void *block = arena->freed;
    if (block) {
        arena->freed = *(void **)block;
    } else {
        block = arena->extent.start + arena->carved_bytes;
        arena->carved_bytes += arena->block_bytes;
    }
    if (++arena->live_blocks == ARENA_BYTES >> order)
        list_remove(&arena->link);
    return block;
}

static void free_small(struct arena *arena, void *block)
{
    struct list *candidates = &roomy[log2_floor(arena->block_bytes)];
    *(void **)block = arena->freed;
    arena->freed = block;
    if (list_is_empty(&arena->link))
        list_append(candidates, &arena->link);
    /* The last one stays, for a program that allocates and frees in a loop. */
    if (--arena->live_blocks == 0 && candidates->next != candidates->prev)
        free_arena(arena);
}

void *heap_alloc(int64_t bytes, int64_t alignment)
{
    int order = log2_floor(larger(larger(bytes, alignment), CACHE_LINE) - 1) + 1;
    if (order <= LARGEST_ORDER)
        return alloc_small(order);
    struct arena *arena = new_arena(larger(bytes, 1), alignment, 0);
    return arena ? arena->extent.start : NULL;
}

void *heap_alloc_or_private(bool is_wanted, int64_t bytes, int64_t alignment)
{
    void *block = is_wanted ? heap_alloc(bytes, alignment) : NULL;
    if (!block && posix_memalign(&block, alignment, larger(bytes, 1)) != 0)
        return NULL;
    return block;
}

void heap_clear_recycled(void *block, int64_t bytes)
{
    const struct arena *arena = arena_of(block);
    if (arena && arena->block_bytes > 0)
        memset(block, 0, bytes);
}

void heap_free(void *block)
{
    struct arena *arena = arena_of(block);
    if (!arena)
        free(block);
    else if (arena->block_bytes > 0)
        free_small(arena, block);
    else
        free_arena(arena);
}

int64_t heap_place_of(const void *start, int64_t bytes)
{
    const struct arena *arena = arena_of(start);
    if (!arena)
        return extent_place_of_view(start, bytes);
    int64_t offset = (const char *)start - arena->extent.start;
    return bytes <= arena->extent.bytes - offset ? arena->extent.place + offset : 0;
}
