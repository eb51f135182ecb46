/* layout.h - where the bytes of a type map lie, in the order in which they are sent.
 *
 * A layout is one run of bytes, or a pattern of smaller layouts. Patterns never change and are shared, so a
 * datatype costs memory for its own arguments only. A pattern has two items or more, none of them empty, and
 * is never a single run in disguise. Offsets in a pattern count from its first byte, and may be negative.
 *
 * Owns:     a layout holds one reference to its pattern. Functions that build layouts take over their inputs.
 * Overflow: typemap.c has checked that the distance between any two bytes fits in 64 bits.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct layout {
    int64_t offset; /* of the first byte sent */
    int64_t size;
    struct pattern *pattern; /* NULL for one run */
};

enum pattern_kind {
    PATTERN_STRIDED, /* equal items, evenly spaced */
    PATTERN_INDEXED, /* equal items, anywhere */
    PATTERN_MIXED,   /* any items, anywhere */
};

struct part {
    struct layout layout;
    int64_t start; /* its place in the pattern's stream */
};

struct pattern {
    enum pattern_kind kind;
    int64_t references;
    int64_t count;      /* of items */
    int64_t size, runs; /* of all items together */
    struct layout item; /* strided and indexed */
    union {
        int64_t stride;
        int64_t *offsets;
        struct part *parts;
    };
};

static inline int64_t layout_runs(struct layout layout)
{
    return layout.pattern ? layout.pattern->runs : 1;
}

/* Whether all its items are runs of one length. */
static inline bool pattern_is_equal_runs(const struct pattern *pattern)
{
    return pattern->kind != PATTERN_MIXED && !pattern->item.pattern;
}

static inline struct layout pattern_item(const struct pattern *pattern, int64_t index)
{
    if (pattern->kind == PATTERN_MIXED)
        return pattern->parts[index].layout;
    struct layout item = pattern->item;
    item.offset = pattern->kind == PATTERN_STRIDED ? index * pattern->stride : pattern->offsets[index];
    return item;
}

/* Where an item begins in the pattern's stream. */
static inline int64_t pattern_start(const struct pattern *pattern, int64_t index)
{
    return pattern->kind == PATTERN_MIXED ? pattern->parts[index].start : index * pattern->item.size;
}

/* The item that holds a byte of the pattern's stream. */
int64_t pattern_find(const struct pattern *pattern, int64_t position);

/* Describes copies of an item that is not empty, without taking a reference. Copies of a strided pattern that
 * carry on its stride become one longer pattern. */
void pattern_init_strided(struct pattern *pattern, struct layout item, int64_t count, int64_t stride);

struct layout layout_share(struct layout layout);
void layout_release(struct layout layout);

struct layout layout_repeat(struct layout item, int64_t count, int64_t stride);

/* The items, none of them empty, one after the other. The array stays the caller's. */
struct layout layout_join(const struct layout *items, int64_t count);
