/* cursor.h - a place in the packed stream of some elements, and the memory that comes next.
 *
 * Offsets count from the buffer's base, or from a file view's or a window's displacement.
 *
 * Owns: nothing; the type must outlive the cursor. It points into itself, so it cannot be copied.
 * Cost: seeking is logarithmic in the lengths of the type's lists. Nothing allocates or recurses.
 */
#pragma once

#include <stdint.h>

#include "datatype/datatype.h"

enum {
    CURSOR_FRAMES = 32,   /* the innermost levels are remembered; outer ones are found again by seeking */
    BATCH_ITEM_RUNS = 16, /* the most runs in an item of a batch, unless they are equal */
};

struct cursor_frame {
    const struct pattern *pattern;
    int64_t origin; /* the offset of the pattern's first byte */
    int64_t index;  /* of the item in which the cursor stands */
};

struct cursor {
    int64_t position; /* in the stream */
    int64_t inside;   /* bytes already passed of the innermost frame's item */
    int64_t origin;
    unsigned level, oldest_level;
    struct pattern elements;
    struct cursor_frame frames[CURSOR_FRAMES];
};

/* Starts at `position` in a stream of `count` elements, which is not empty. */
void cursor_init(struct cursor *cursor, const struct datatype *type, int64_t count, int64_t position);
void cursor_seek(struct cursor *cursor, int64_t position);

struct run {
    int64_t offset, length;
};

/* In both calls below, `limit` is positive and does not reach past the end of the stream. */

/* Passes the longest run of adjacent bytes that comes next, up to `limit` bytes. */
struct run cursor_next_run(struct cursor *cursor, int64_t limit);

/* What one tight loop can copy: whole items of a pattern, or else `length` adjacent bytes. The items of a
 * mixed pattern are single runs. */
struct batch {
    int64_t offset, length;
    const struct pattern *pattern; /* at `offset`; or NULL */
    int64_t first, count;
};

struct batch cursor_next_batch(struct cursor *cursor, int64_t limit);
