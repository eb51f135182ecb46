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

/* A tsearch() tree of the blocks that the program holds. */
static void *blocks;

static int by_address(const void *left, const void *right)
{
    return ((uintptr_t)left > (uintptr_t)right) - ((uintptr_t)left < (uintptr_t)right);
}

struct error *alloc_raise_to_hint(const struct info *info, int64_t *alignment)
{
    const char *text = info_value(info, "mpi_minimum_memory_alignment");
    if (!text)
        return NULL;
    char *rest;
    int64_t wanted = strtoll(text, &rest, 10);
    if (wanted <= 0 || (wanted & (wanted - 1)) != 0 || rest[strspn(rest, " \t\r\n")] != '\0')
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

struct error *alloc_block(int64_t bytes, struct info *info, void **block)
{
    if (bytes < 0)
        return error_new(MPI_ERR_ARG, "the size is negative: %lld", (long long)bytes);
    struct error *error = alloc_unlisted(bytes, info, block);
    if (!error)
        memory_required(tsearch(*block, &blocks, by_address));
    return error;
}

struct error *alloc_release(void *block)
{
    if (block && !tdelete(block, &blocks, by_address))
        return error_new(MPI_ERR_BASE, "%p did not come from MPI_Alloc_mem, or is already freed", block);
    heap_free(block);
    return NULL;
}
