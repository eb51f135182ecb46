#include "mpi/file/view.h"

#include <inttypes.h>

#include "base/numbers.h"

/* From best to worst. */
enum order { ORDER_ASCENDING, ORDER_OVERLAPPING, ORDER_DESCENDING };

/* How a layout's runs follow one another. Distances count from its first byte. */
struct course {
    enum order order;
    int64_t last_run, end;
};

/* Evenly spaced items all meet as the first two do, so the rest but for the last can be passed over. */
static int64_t next_worth_a_look(const struct pattern *pattern, int64_t item)
{
    if (pattern->kind != PATTERN_STRIDED || item == 0)
        return item + 1;
    return larger(item + 1, pattern->count - 1);
}

/* Recurses as deep as the layout is nested. */
static struct course course_of(struct layout layout)
{
    const struct pattern *pattern = layout.pattern;
    if (!pattern)
        return (struct course){ORDER_ASCENDING, 0, layout.size};

    struct course whole = {ORDER_ASCENDING, 0, 0};
    struct course inner = {0};
    const struct pattern *inner_pattern = NULL;
    for (int64_t i = 0; i < pattern->count; i = next_worth_a_look(pattern, i)) {
        struct layout item = pattern_item(pattern, i);
        if (!item.pattern || item.pattern != inner_pattern)
            inner = course_of(item);
        inner_pattern = item.pattern;
        whole.order = larger(whole.order, inner.order);
        if (item.offset < whole.end)
            whole.order = larger(whole.order, ORDER_OVERLAPPING);
        if (item.offset < whole.last_run)
            whole.order = ORDER_DESCENDING;
        whole.last_run = item.offset + inner.last_run;
        whole.end = larger(whole.end, item.offset + inner.end);
    }
    return whole;
}

/* These errors have the class that programs know from MPICH. */
static struct error *check_order(const struct datatype *type, const char *role, bool is_writable,
                                 bool *overlaps)
{
    if (type->size == 0)
        return NULL;
    if (type->true_lb < 0 || type->extent < 0)
        return error_new(MPI_ERR_IO,
                         "the %s has data from byte %" PRId64 " on and an extent of %" PRId64
                         ", and neither may be negative",
                         role, type->true_lb, type->extent);
    enum order order = course_of(type->layout).order;
    if (order == ORDER_DESCENDING)
        return error_cure(error_new(MPI_ERR_IO, "the displacements of the %s decrease", role),
                          "sort its blocks, and put the order into the datatype of the buffer");
    *overlaps = order == ORDER_OVERLAPPING;
    if (*overlaps && is_writable)
        return error_new(MPI_ERR_IO, "blocks of the %s overlap, and the file is open for writing", role);
    return NULL;
}

static struct error *check_types(struct file_view *view, const struct datatype *unit, bool is_writable)
{
    view->etype_bytes = unit->size;
    if (unit->size == 0)
        return error_new(MPI_ERR_TYPE, "the etype holds no data");
    if (view->tile->size % unit->size != 0)
        return error_new(MPI_ERR_TYPE,
                         "the filetype holds %" PRId64 " bytes, which is no multiple of the etype's %" PRId64,
                         view->tile->size, unit->size);
    bool etype_overlaps = false;
    struct error *error = check_order(unit, "etype", is_writable, &etype_overlaps);
    return error ?: check_order(view->tile, "filetype", is_writable, &view->sees_bytes_twice);
}

static struct datatype *share(struct datatype *type)
{
    object_retain(&type->object);
    return type;
}

struct file_view file_view_whole(void)
{
    return (struct file_view){
        .etype = share(datatype_byte),
        .filetype = share(datatype_byte),
        .datarep = datarep_native,
        .tile = share(datatype_byte),
        .etype_bytes = 1,
    };
}

struct error *file_view_make(struct file_view *view, struct datatype *etype, struct datatype *filetype,
                             const struct datarep *datarep, bool is_writable)
{
    *view = (struct file_view){.etype = share(etype), .filetype = share(filetype), .datarep = datarep};
    struct datatype *unit = NULL;
    struct error *error = datarep_stored_type(datarep, etype, &unit);
    if (!error)
        error = datarep_stored_type(datarep, filetype, &view->tile);
    if (!error)
        error = check_types(view, unit, is_writable);
    if (unit)
        object_release(&unit->object);
    if (error)
        file_view_release(view);
    return error;
}

void file_view_release(struct file_view *view)
{
    struct datatype *types[] = {view->etype, view->filetype, view->tile};
    for (size_t i = 0; i < COUNT_OF(types); i++)
        if (types[i])
            object_release(&types[i]->object);
    *view = (struct file_view){0};
}

/* The end of the tile that holds a position. */
static __int128 tile_end(const struct file_view *view, int64_t position)
{
    const struct datatype *tile = view->tile;
    __int128 origin = view->displacement + (__int128)(position / tile->size) * tile->extent;
    return origin + tile->true_lb + tile->true_extent;
}

struct error *file_view_locate(const struct file_view *view, int64_t offset, int64_t bytes, int64_t *position)
{
    if (offset < 0)
        return error_new(MPI_ERR_ARG, "the offset is %" PRId64 ", which is negative", offset);
    __int128 last = (__int128)offset * view->etype_bytes + larger(bytes - 1, 0);
    if (last >= FILE_BYTES_LIMIT ||
        (view->tile->size > 0 && tile_end(view, (int64_t)last) > FILE_BYTES_LIMIT))
        return error_new(MPI_ERR_ARG, "%" PRId64 " bytes at offset %" PRId64 " reach beyond byte 2^61", bytes,
                         offset);
    *position = offset * view->etype_bytes;
    return NULL;
}

void file_view_list(const struct file_view *view, int64_t position, int64_t bytes, struct comb_list *list)
{
    const struct datatype *tile = view->tile;
    int64_t end = position + bytes;
    struct layout stream = tile->layout;
    stream.offset += view->displacement;
    struct pattern tiles;
    if (!tile->is_dense && end > tile->size) {
        pattern_init_strided(&tiles, tile->layout, (end - 1) / tile->size + 1, tile->extent);
        stream.pattern = &tiles;
    }
    list->count = 0;
    list->bytes = 0;
    comb_list_add(list, stream, position, end);
}

int64_t file_view_byte_at(const struct file_view *view, int64_t position)
{
    struct comb comb = {0};
    file_view_list(view, position, 1, &(struct comb_list){.combs = &comb, .capacity = 1});
    return comb.offset;
}

bool file_view_ascends(const struct file_view *view, int64_t position, int64_t bytes)
{
    const struct datatype *tile = view->tile;
    bool is_in_one_tile = position % tile->size + bytes <= tile->size;
    return !view->sees_bytes_twice && (is_in_one_tile || tile->extent >= tile->true_extent);
}

struct byte_range file_view_range(const struct file_view *view, int64_t position, int64_t bytes)
{
    int64_t last = position + bytes - 1;
    if (file_view_ascends(view, position, bytes))
        return (struct byte_range){file_view_byte_at(view, position), file_view_byte_at(view, last) + 1};
    return (struct byte_range){(int64_t)tile_end(view, position) - view->tile->true_extent,
                               (int64_t)tile_end(view, last)};
}

int64_t file_view_runs(const struct file_view *view, int64_t bytes)
{
    const struct datatype *tile = view->tile;
    return tile->is_dense ? 1 : larger(bytes / (tile->size / layout_runs(tile->layout)), 1);
}

int64_t file_view_find(const struct file_view *view, int64_t byte, int64_t low, int64_t high)
{
    while (low < high) {
        int64_t middle = low + (high - low) / 2;
        if (file_view_byte_at(view, middle) < byte)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

int64_t file_view_end(const struct file_view *view, int64_t size)
{
    const struct datatype *tile = view->tile;
    if (tile->size == 0 || size <= view->displacement)
        return 0;
    /* Tiles may interleave, so only the first that reaches beyond the file is searched. */
    int64_t room = size - view->displacement - tile->true_lb - tile->true_extent;
    int64_t whole_tiles = room >= 0 && tile->extent > 0 ? room / tile->extent + 1 : 0;
    int64_t low = smaller(whole_tiles, FILE_BYTES_LIMIT / tile->size) * tile->size;
    return (file_view_find(view, size, low, low + tile->size) + view->etype_bytes - 1) / view->etype_bytes;
}
