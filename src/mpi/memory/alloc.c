#include "mpi/memory/alloc.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "base/memory.h"
#include "base/numbers.h"
#include "base/settings.h"
#include "base/text.h"
#include "boot/boot.h"
#include "mpi/info/info.h"
#include "mpi/memory/heap.h"

enum { HUGE_PAGE = 2 * MIB };
static const char ALIGNMENT_KEY[] = "mpi_minimum_memory_alignment";

struct lent_block {
    char *start;
    int64_t bytes; /* at least 1 */
    int holders;   /* the program is one, until it releases the block */
};

/* A tsearch() tree of the blocks that the program holds. */
static void *blocks;

/* Blocks that overlap are equal, so an address finds its block. */
static int by_span(const void *left, const void *right)
{
    const struct lent_block *first = left, *second = right;
    if ((uintptr_t)first->start + first->bytes <= (uintptr_t)second->start)
        return -1;
    return (uintptr_t)second->start + second->bytes <= (uintptr_t)first->start;
}

static struct lent_block *block_around(const void *address)
{
    struct lent_block **found = tfind(&(struct lent_block){(char *)address, .bytes = 1}, &blocks, by_span);
    return found ? *found : NULL;
}

struct error *alloc_raise_to_hint(const struct info *info, int64_t *alignment)
{
    const char *text = info_value(info, ALIGNMENT_KEY);
    if (!text)
        return NULL;
    int64_t wanted = info_number(info, ALIGNMENT_KEY, 10);
    if (wanted <= 0 || (wanted & (wanted - 1)) != 0)
        return error_new(MPI_ERR_INFO_VALUE,
                         "mpi_minimum_memory_alignment is \"%.32s\", which is no power of two", text);
    *alignment = larger(*alignment, wanted);
    return NULL;
}

struct error *alloc_unlisted(int64_t bytes, const struct info *info, void **block)
{
    bool is_large = bytes >= HUGE_PAGE;
    int64_t alignment = is_large ? HUGE_PAGE : CACHE_LINE;
    struct error *error = alloc_raise_to_hint(info, &alignment);
    if (error)
        return error;

    bool has_neighbours = job.neighbours.size > 1 && settings.transports & TRANSPORT_SHM;
    *block = heap_alloc_or_private(has_neighbours, bytes, alignment);
    if (!*block) {
        error = error_new(MPI_ERR_NO_MEM, "cannot allocate %s for the program", text_size(bytes).text);
        error_cause(error, "allocation-failed");
        return error_cure(error, "fewer ranks per node, more memory, or a higher `ulimit -v`");
    }
    /* Only advice: without huge pages the block is as good, and transfers take more TLB misses. */
    if (is_large)
        madvise(*block, bytes / HUGE_PAGE * HUGE_PAGE, MADV_HUGEPAGE);
    return NULL;
}

struct error *alloc_block(int64_t bytes, struct info *info, void **start)
{
    if (bytes < 0)
        return error_new(MPI_ERR_ARG, "the size is negative: %lld", (long long)bytes);
    struct error *error = alloc_unlisted(bytes, info, start);
    if (error)
        return error;
    struct lent_block *block = memory_alloc(sizeof *block);
    *block = (struct lent_block){*start, larger(bytes, 1), .holders = 1};
    memory_required(tsearch(block, &blocks, by_span));
    return NULL;
}

struct error *alloc_release(void *start)
{
    if (!start)
        return NULL;
    struct lent_block *block = block_around(start);
    if (!block || block->start != start)
        return error_new(MPI_ERR_BASE, "%p did not come from MPI_Alloc_mem, or is already freed", start);
    tdelete(block, &blocks, by_span);
    alloc_let_go(block);
    return NULL;
}

struct lent_block *alloc_hold(const void *address)
{
    struct lent_block *block = block_around(address);
    if (block)
        block->holders++;
    return block;
}

void alloc_let_go(struct lent_block *block)
{
    if (!block || --block->holders > 0)
        return;
    heap_free(block->start);
    free(block);
}
