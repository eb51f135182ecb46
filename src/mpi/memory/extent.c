#include "mpi/memory/extent.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/addresses.h"
#include "base/memory.h"
#include "boot/boot.h"
#include "transport/shm/segment.h"

enum { ORDERS = 48, LEAST_VIEW_BYTES = 64 * MIB };
enum { MOST_VIEWS = 4096, WHOLE_VIEWS_IN_LIMIT = 8, GRAINS_IN_LIMIT = 1024 };

/* An extent occupies a power of two of the sparse file, so that a place given back suits a later one. */
struct spare {
    struct spare *next;
    int64_t place;
};

static struct spare *spares[ORDERS];

static struct extent views[MOST_VIEWS];
static int view_count;

static int64_t first_place(void)
{
    return round_up((int64_t)board_bytes(job.neighbours.size) + segment.bytes, EXTENT_ALIGNMENT);
}

static int order_of(int64_t bytes)
{
    return log2_floor(larger(bytes, EXTENT_ALIGNMENT) - 1) + 1;
}

static int64_t power_above(int64_t bytes)
{
    return INT64_C(1) << order_of(bytes);
}

/* 0 if the file cannot grow. */
static int64_t take_place(int64_t least_bytes)
{
    int order = order_of(least_bytes);
    struct spare *spare = spares[order];
    if (spare) {
        int64_t place = spare->place;
        spares[order] = spare->next;
        free(spare);
        return place;
    }
    int64_t bytes = power_above(least_bytes);
    int64_t taken = atomic_load(&job.board->extent_bytes);
    do {
        struct error *error = board_extend(job.memory_fd, first_place() + taken + bytes);
        if (error) {
            error_free(error);
            return 0;
        }
    } while (!atomic_compare_exchange_strong(&job.board->extent_bytes, &taken, taken + bytes));
    return first_place() + taken;
}

static void return_place(int64_t place, int order)
{
    struct spare *spare = memory_alloc(sizeof *spare);
    *spare = (struct spare){spares[order], place};
    spares[order] = spare;
}

/* Replaces the reservation, or gives it up. */
static bool map(const struct extent *extent)
{
    if (!extent->place || mmap(extent->start, extent->bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED,
                               job.memory_fd, extent->place) == MAP_FAILED) {
        munmap(extent->start, extent->bytes);
        return false;
    }
    return true;
}

bool extent_take(int64_t bytes, int64_t alignment, struct extent *extent)
{
    if (order_of(larger(bytes, alignment)) >= ORDERS)
        return false;
    extent->bytes = round_up(bytes, getpagesize());
    extent->start =
        addresses_reserve(extent->bytes, larger(alignment, EXTENT_ALIGNMENT), PROT_READ | PROT_WRITE);
    if (!extent->start)
        return false;
    extent->place = take_place(bytes);
    if (map(extent))
        return true;
    if (extent->place)
        return_place(extent->place, order_of(bytes));
    return false;
}

void extent_return(const struct extent *extent)
{
    munmap(extent->start, extent->bytes);
    if (fallocate(job.memory_fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, extent->place, extent->bytes) ==
        0)
        return_place(extent->place, order_of(extent->bytes));
}

static bool try_view(int64_t place, int64_t bytes)
{
    if (view_count == MOST_VIEWS)
        return false;
    struct extent view = {addresses_reserve(bytes, EXTENT_ALIGNMENT, PROT_NONE), bytes, place};
    if (!view.start || !map(&view))
        return false;
    /* A core dump would touch, and so allocate, every page. */
    madvise(view.start, view.bytes, MADV_DONTDUMP);
    views[view_count++] = view;
    return true;
}

static int64_t address_limit(void)
{
    struct rlimit limit = {.rlim_cur = RLIM_INFINITY};
    getrlimit(RLIMIT_AS, &limit);
    return limit.rlim_cur > INT64_MAX ? INT64_MAX : (int64_t)limit.rlim_cur;
}

/* A view shows the file from first_place() on, and at least twice as much of it as the one before. So a rank
 * has a few mappings, however many windows and neighbours it has. If that would take much of `ulimit -v`, it
 * shows less, as little as the limit demands: the grain around what is needed, that rounded up, or only that.
 */
static COLD bool add_view(int64_t place, int64_t bytes)
{
    int64_t limit = address_limit();
    int64_t offset = place - first_place();
    int64_t whole = power_above(larger(offset + bytes, LEAST_VIEW_BYTES));
    if (whole <= limit / WHOLE_VIEWS_IN_LIMIT && try_view(first_place(), whole))
        return true;
    int64_t grain = power_above(smaller(limit / GRAINS_IN_LIMIT, whole));
    if (try_view(place - offset % grain, power_above(larger(offset % grain + bytes, grain))))
        return true;
    int64_t lead = offset % EXTENT_ALIGNMENT;
    return try_view(place - lead, power_above(lead + bytes)) ||
           try_view(place - lead, round_up(lead + larger(bytes, 1), EXTENT_ALIGNMENT));
}

static bool shows(const struct extent *view, int64_t place, int64_t bytes)
{
    return place >= view->place && place + bytes <= view->place + view->bytes;
}

/* The oldest view that will do, where pages have been touched before. */
char *extent_view(int64_t place, int64_t bytes)
{
    int index = 0;
    while (index < view_count && !shows(&views[index], place, bytes))
        index++;
    if (index == view_count && !add_view(place, bytes))
        return NULL;
    return views[index].start + (place - views[index].place);
}

int64_t extent_place_of_view(const void *start, int64_t bytes)
{
    for (const struct extent *view = views; view < views + view_count; view++) {
        int64_t offset = (intptr_t)start - (intptr_t)view->start;
        if (offset >= 0 && bytes <= view->bytes - offset)
            return view->place + offset;
    }
    return 0;
}
