#include "mpi/window/regions.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

#include "base/memory.h"
#include "datatype/cursor.h"
#include "mpi/memory/extent.h"
#include "mpi/memory/heap.h"
#include "mpi/window/control.h"
#include "mpi/window/waits.h"
#include "mpi/window/window.h"

enum { FIRST_CAPACITY = 16, MOST_DOUBLINGS = 14, MOST_REGIONS = FIRST_CAPACITY << MOST_DOUBLINGS };

struct region {
    uint64_t start, end;
    uint64_t
        reach;     /* the highest end up to here: programs attach regions that overlap, though they may not */
    int64_t place; /* 0 for private memory */
};

struct table {
    struct region *regions; /* may be NULL while there are none */
    int64_t count;
};

struct regions {
    struct table table;
    int64_t capacity;
    int array_count;
    struct region *arrays[MOST_DOUBLINGS + 1]; /* a neighbour may still be reading an outgrown one */
};

/* How many regions start at or before the address. */
static int64_t count_up_to(struct table table, uint64_t address)
{
    int64_t low = 0;
    for (int64_t high = table.count; low < high;) {
        int64_t middle = low + (high - low) / 2;
        if (table.regions[middle].start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* The last of those, or an empty one. */
static struct region last_up_to(struct table table, uint64_t address)
{
    int64_t count = table.regions ? count_up_to(table, address) : 0;
    return count > 0 ? table.regions[count - 1] : (struct region){0};
}

static bool covers(struct table table, uint64_t address, int64_t bytes)
{
    for (uint64_t end = address + bytes; end > address;) {
        uint64_t reach = last_up_to(table, address).reach;
        if (reach >= end || reach <= address)
            return reach >= end;
        address = reach;
    }
    return false;
}

bool regions_cover(const struct win *win, uint64_t address, int64_t bytes)
{
    return win->regions && covers(win->regions->table, address, bytes);
}

/* A datatype may reach into several regions. */
static bool covers_each_run(struct table table, const struct operation *operation)
{
    const struct buffer *target = &operation->target;
    struct cursor cursor;
    cursor_init(&cursor, target->type, target->count, 0);
    while (cursor.position < operation->bytes) {
        struct run run = cursor_next_run(&cursor, operation->bytes - cursor.position);
        if (!covers(table, (uintptr_t)target->base + run.offset, run.length))
            return false;
    }
    return true;
}

/* A look into a member's table, repeated until no change has come between. */
struct search {
    struct condition condition;
    struct win *win;
    const struct operation *operation;
    struct span span; /* of the target's addresses */
    bool is_over, is_covered;
    int64_t place; /* of the span, or 0 */
    struct error *error;
};

static void search_table(struct search *search, struct table table)
{
    uint64_t first = search->span.first, bytes = search->span.bytes;
    struct region region = last_up_to(table, first);
    bool is_inside = first < region.end && bytes <= region.end - first;
    search->place = is_inside && region.place ? region.place + (int64_t)(first - region.start) : 0;
    search->is_covered = is_inside || covers_each_run(table, search->operation);
}

static bool try_search(struct search *search)
{
    struct control *control = search->win->targets[search->operation->rank].control;
    uint64_t version = atomic_load(&control->regions_version);
    int64_t place = atomic_load(&control->regions_place);
    struct table table = {.count = atomic_load(&control->region_count)};
    if (version % 2 == 1 || version != atomic_load(&control->regions_version))
        return false;
    if (table.count > 0) {
        table.regions = (struct region *)extent_view(place, table.count * (int64_t)sizeof(struct region));
        if (!table.regions) {
            search->error = error_os(MPI_ERR_NO_MEM, ENOMEM, "cannot map the node's shared memory");
            return true;
        }
    }
    search_table(search, table);
    atomic_thread_fence(memory_order_acquire);
    return version == atomic_load(&control->regions_version);
}

static bool is_search_over(struct condition *condition)
{
    struct search *search = CONTAINER_OF(condition, struct search, condition);
    if (!search->is_over) {
        search->error = waits_check_alive(search->win, search->operation->rank);
        search->is_over = search->error || try_search(search);
    }
    return search->is_over;
}

static void describe(struct condition *condition, struct wait *wait)
{
    const struct search *search = CONTAINER_OF(condition, struct search, condition);
    waits_add_server(search->win, search->operation->rank, wait);
}

struct error *regions_range_error(int rank)
{
    struct error *error = error_new(
        MPI_ERR_RMA_RANGE, "the access reaches memory that rank %d has not attached to the window", rank);
    return error_cure(error, "use an address from MPI_Get_address at the target, after its MPI_Win_attach");
}

struct error *regions_locate(struct win *win, struct operation *operation)
{
    struct search search = {
        {.holds = is_search_over, .describe = describe}, .win = win, .operation = operation};
    struct span span = datatype_span(operation->target.type, operation->target.count);
    search.span = (struct span){(int64_t)((uintptr_t)operation->target.base + span.first), span.bytes};
    bool is_own = operation->rank == win->rank;
    if (is_own && !win->regions)
        search.is_covered = span.bytes == 0;
    else if (is_own)
        search_table(&search, win->regions->table);
    else if (!is_search_over(&search.condition))
        progress_wait(&search.condition);
    if (search.error || !search.is_covered)
        return search.error ?: regions_range_error(operation->rank);

    char *first = !is_own && search.place ? extent_view(search.place, span.bytes) : NULL;
    operation->is_mapped = is_own || first;
    operation->mapped = is_own ? operation->target.base : (char *)((uintptr_t)first - span.first);
    return NULL;
}

static struct error *check_dynamic(const struct win *win)
{
    if (win->flavor == MPI_WIN_FLAVOR_DYNAMIC)
        return NULL;
    return error_new(MPI_ERR_RMA_FLAVOR, "the window was not made by MPI_Win_create_dynamic");
}

static struct error *make_room(struct win *win)
{
    if (!win->regions)
        win->regions = memory_zeroed(1, sizeof *win->regions);
    struct regions *regions = win->regions;
    if (regions->table.count < regions->capacity)
        return NULL;
    if (regions->capacity == MOST_REGIONS) {
        struct error *error =
            error_new(MPI_ERR_RMA_ATTACH, "the window has %d regions here, which is the limit", MOST_REGIONS);
        return error_cure(error, "attach fewer and larger ones");
    }
    int64_t capacity = larger(2 * regions->capacity, FIRST_CAPACITY);
    int64_t bytes = capacity * (int64_t)sizeof(struct region);
    bool has_readers = heap_place_of(window_self(win)->control, 1) != 0;
    struct region *array = has_readers ? heap_alloc(bytes, CACHE_LINE) : malloc(bytes);
    if (!array)
        return error_os(MPI_ERR_RMA_ATTACH, ENOMEM, "cannot list %" PRId64 " regions", capacity);
    if (regions->table.count > 0)
        memcpy(array, regions->table.regions, regions->table.count * sizeof *array);
    regions->arrays[regions->array_count++] = array;
    regions->table.regions = array;
    regions->capacity = capacity;
    return NULL;
}

/* Replaces `removed` regions at `index` by the one that is `added`, or by none. */
static void splice_table(struct win *win, int64_t index, int removed, const struct region *added)
{
    struct control *control = window_self(win)->control;
    struct table *table = &win->regions->table;
    struct region *at = table->regions + index;
    atomic_fetch_add(&control->regions_version, 1);
    atomic_thread_fence(memory_order_release);
    memmove(at + (added != NULL), at + removed, (table->count - index - removed) * sizeof *at);
    table->count += (added != NULL) - removed;
    if (added)
        *at = *added;
    for (uint64_t reach = index > 0 ? at[-1].reach : 0; at < table->regions + table->count; at++) {
        reach = at->end > reach ? at->end : reach;
        if (at->reach == reach)
            break;
        at->reach = reach;
    }
    atomic_store(&control->regions_place, heap_place_of(table->regions, 1));
    atomic_store(&control->region_count, table->count);
    atomic_fetch_add(&control->regions_version, 1);
}

struct error *window_attach(struct win *win, void *base, int64_t bytes)
{
    struct error *error = check_dynamic(win);
    if (!error && bytes < 0)
        error = error_new(MPI_ERR_SIZE, "the size is negative: %" PRId64, bytes);
    if (!error)
        error = make_room(win);
    if (error)
        return error;
    struct region region = {(uintptr_t)base, (uintptr_t)base + bytes, .place = heap_place_of(base, bytes)};
    splice_table(win, count_up_to(win->regions->table, region.start), 0, &region);
    return NULL;
}

struct error *window_detach(struct win *win, const void *base)
{
    struct error *error = check_dynamic(win);
    if (error)
        return error;
    int64_t count = win->regions ? count_up_to(win->regions->table, (uintptr_t)base) : 0;
    if (count == 0 || win->regions->table.regions[count - 1].start != (uintptr_t)base)
        return error_new(MPI_ERR_BASE, "no region that is attached to the window starts at %p", base);
    splice_table(win, count - 1, 1, NULL);
    return NULL;
}

void regions_free(struct win *win)
{
    for (int i = 0; win->regions && i < win->regions->array_count; i++)
        heap_free(win->regions->arrays[i]);
    free(win->regions);
}
