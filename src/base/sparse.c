#include "base/sparse.h"

#include <sys/mman.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/numbers.h"

/* calloc() clears all but the largest blocks by writing them, so the pages are handed back. */
void *sparse_table(size_t count, size_t size)
{
    char *table = memory_zeroed(count, size);
    int64_t page = getpagesize();
    int64_t skipped = round_up((int64_t)table, page) - (int64_t)table;
    int64_t whole_pages = ((int64_t)(count * size) - skipped) / page;
    if (whole_pages > 0)
        madvise(table + skipped, whole_pages * page, MADV_DONTNEED);
    return table;
}
