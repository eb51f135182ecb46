/* Packing: the cursor cuts a piece of the stream into batches, and each batch goes to a tight loop. */
#include "datatype/buffer.h"

#include <string.h>

#include "base/numbers.h"
#include "datatype/blocks.h"
#include "datatype/cursor.h"

enum direction { PACK, UNPACK };

enum { LONG_ROW_RUNS = BATCH_ITEM_RUNS / 2 };

/* Equal items of a strided or indexed pattern, thought of as the rows of a table. */
struct rows {
    const struct pattern *pattern;
    int64_t first, count;
    enum direction direction;
};

/* Copies one run of every row. `memory` is that run in the pattern's item 0, `packed` in the first row. */
static void move_column(const struct rows *rows, char *memory, char *packed, int64_t length)
{
    const struct pattern *pattern = rows->pattern;
    int64_t row_bytes = pattern->item.size;
    if (pattern->kind == PATTERN_STRIDED) {
        memory += rows->first * pattern->stride;
        if (rows->direction == PACK)
            blocks_copy(packed, row_bytes, memory, pattern->stride, length, rows->count);
        else
            blocks_copy(memory, pattern->stride, packed, row_bytes, length, rows->count);
    } else if (rows->direction == PACK) {
        blocks_gather(packed, row_bytes, memory, pattern->offsets + rows->first, length, rows->count);
    } else {
        blocks_scatter(memory, pattern->offsets + rows->first, packed, row_bytes, length, rows->count);
    }
}

/* Recurses less than BATCH_ITEM_RUNS deep. */
static void move_columns(const struct rows *rows, const struct pattern *columns, char *memory, char *packed)
{
    for (int64_t i = 0; i < columns->count; i++) {
        struct layout column = pattern_item(columns, i);
        if (column.pattern)
            move_columns(rows, column.pattern, memory + column.offset, packed);
        else
            move_column(rows, memory + column.offset, packed, column.size);
        packed += column.size;
    }
}

/* Few enough to stay in the first-level cache from column to column, even if they all share one of its sets.
 */
static int64_t rows_at_once(const struct pattern *pattern)
{
    enum { CACHE_WAYS = 8, MOST_ROWS = 64, CLOSE_STRIDE = 256 };
    bool is_far = pattern->kind == PATTERN_STRIDED && pattern->stride > CLOSE_STRIDE;
    return is_far || pattern->item.size > CLOSE_STRIDE ? CACHE_WAYS : MOST_ROWS;
}

/* A face of an array has long rows of equal runs, each of which is a loop of its own. */
static void move_long_rows(const struct rows *rows, char *memory, char *packed)
{
    const struct pattern *row = rows->pattern->item.pattern;
    struct rows cells = {row, 0, row->count, rows->direction};
    for (int64_t i = rows->first; i < rows->first + rows->count; i++) {
        move_column(&cells, memory + pattern_item(rows->pattern, i).offset, packed, row->item.size);
        packed += row->size;
    }
}

/* An array of structures goes field by field, so that each loop copies blocks of one length. */
static void move_rows(const struct batch *batch, char *memory, char *packed, enum direction direction)
{
    const struct pattern *pattern = batch->pattern;
    struct rows rows = {pattern, batch->first, batch->count, direction};
    if (!pattern->item.pattern) {
        move_column(&rows, memory, packed, pattern->item.size);
        return;
    }
    if (pattern_is_equal_runs(pattern->item.pattern) && pattern->item.pattern->count >= LONG_ROW_RUNS) {
        move_long_rows(&rows, memory, packed);
        return;
    }
    for (int64_t left = batch->count; left > 0; left -= rows.count) {
        rows.count = smaller(left, rows_at_once(pattern));
        move_columns(&rows, pattern->item.pattern, memory, packed);
        rows.first += rows.count;
        packed += rows.count * pattern->item.size;
    }
}

static ALWAYS_INLINE void move_run(char *memory, char *packed, int64_t length, enum direction direction)
{
    if (direction == PACK)
        block_copy(packed, memory, length);
    else
        block_copy(memory, packed, length);
}

static ALWAYS_INLINE void move_parts(const struct batch *batch, char *memory, char *packed,
                                     enum direction direction)
{
    const struct part *part = batch->pattern->parts + batch->first;
    for (const struct part *end = part + batch->count; part < end; part++) {
        int64_t length = part->layout.size;
        move_run(memory + part->layout.offset, packed, length, direction);
        packed += length;
    }
}

static ALWAYS_INLINE void move(const struct buffer *buffer, int64_t offset, char *packed, int64_t bytes,
                               enum direction direction)
{
    struct cursor cursor;
    cursor_init(&cursor, buffer->type, buffer->count, offset);
    while (bytes > 0) {
        struct batch batch = cursor_next_batch(&cursor, bytes);
        char *memory = (char *)((uintptr_t)buffer->base + batch.offset);
        if (!batch.pattern)
            move_run(memory, packed, batch.length, direction);
        else if (batch.pattern->kind == PATTERN_MIXED)
            move_parts(&batch, memory, packed, direction);
        else
            move_rows(&batch, memory, packed, direction);
        packed += batch.length;
        bytes -= batch.length;
    }
}

/* Out of line, so that the contiguous case needs no stack frame. */
static NOINLINE void pack_scattered(const struct buffer *buffer, int64_t offset, void *packed, int64_t bytes)
{
    move(buffer, offset, packed, bytes, PACK);
}

static NOINLINE void unpack_scattered(const struct buffer *buffer, int64_t offset, const void *packed,
                                      int64_t bytes)
{
    move(buffer, offset, (char *)packed, bytes, UNPACK);
}

void buffer_pack(const struct buffer *buffer, int64_t offset, void *packed, int64_t bytes)
{
    if (bytes == 0)
        return;
    if (buffer_is_contiguous(buffer))
        memcpy(packed, buffer_start(buffer) + offset, bytes);
    else
        pack_scattered(buffer, offset, packed, bytes);
}

void buffer_unpack(const struct buffer *buffer, int64_t offset, const void *packed, int64_t bytes)
{
    if (bytes == 0)
        return;
    if (buffer_is_contiguous(buffer))
        memcpy(buffer_start(buffer) + offset, packed, bytes);
    else
        unpack_scattered(buffer, offset, packed, bytes);
}

static NOINLINE void copy_scattered(const struct buffer *to, const struct buffer *from, int64_t offset,
                                    int64_t bytes)
{
    _Alignas(CACHE_LINE) char piece[8 * KIB];
    for (int64_t done = 0; done < bytes; done += sizeof piece) {
        int64_t length = smaller(bytes - done, sizeof piece);
        pack_scattered(from, offset + done, piece, length);
        unpack_scattered(to, offset + done, piece, length);
    }
}

void buffer_copy_part(const struct buffer *to, const struct buffer *from, int64_t offset, int64_t bytes)
{
    if (buffer_is_contiguous(to))
        buffer_pack(from, offset, buffer_start(to) + offset, bytes);
    else if (buffer_is_contiguous(from))
        buffer_unpack(to, offset, buffer_start(from) + offset, bytes);
    else
        copy_scattered(to, from, offset, bytes);
}

void buffer_copy(const struct buffer *to, const struct buffer *from, int64_t bytes)
{
    buffer_copy_part(to, from, 0, bytes);
}
