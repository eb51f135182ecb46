#include "datatype/layout.h"

#include <stdlib.h>

#include "base/memory.h"

/* Equal runs are copied without a branch, which pays unless merging leaves this many times fewer. */
enum { MERGE_GAIN = 4 };

int64_t pattern_find(const struct pattern *pattern, int64_t position)
{
    if (position == 0)
        return 0;
    if (pattern->kind != PATTERN_MIXED)
        return position / pattern->item.size;
    int64_t low = 0;
    int64_t high = pattern->count;
    while (high - low > 1) {
        int64_t middle = low + (high - low) / 2;
        if (pattern->parts[middle].start <= position)
            low = middle;
        else
            high = middle;
    }
    return low;
}

static bool carries_on(const struct pattern *inner, int64_t stride)
{
    return inner && inner->kind == PATTERN_STRIDED && (__int128)inner->count * inner->stride == stride;
}

static void init_uniform(struct pattern *pattern, enum pattern_kind kind, struct layout item, int64_t count)
{
    pattern->kind = kind;
    pattern->references = 1;
    pattern->count = count;
    pattern->size = count * item.size;
    pattern->runs = count * layout_runs(item);
    pattern->item = (struct layout){0, item.size, item.pattern};
}

void pattern_init_strided(struct pattern *pattern, struct layout item, int64_t count, int64_t stride)
{
    if (carries_on(item.pattern, stride)) {
        count *= item.pattern->count;
        stride = item.pattern->stride;
        item = item.pattern->item;
    }
    init_uniform(pattern, PATTERN_STRIDED, item, count);
    pattern->stride = stride;
}

struct layout layout_share(struct layout layout)
{
    if (layout.pattern)
        layout.pattern->references++;
    return layout;
}

/* A constructor adds one level, apart from levels that multiply the size. So DATATYPE_DEPTH_LIMIT and the
 * width of a size bound this recursion. */
void layout_release(struct layout layout)
{
    struct pattern *pattern = layout.pattern;
    if (!pattern || --pattern->references > 0)
        return;
    if (pattern->kind == PATTERN_MIXED) {
        for (int64_t i = 0; i < pattern->count; i++)
            layout_release(pattern->parts[i].layout);
        free(pattern->parts);
    } else {
        layout_release(pattern->item);
        if (pattern->kind == PATTERN_INDEXED)
            free(pattern->offsets);
    }
    free(pattern);
}

struct layout layout_repeat(struct layout item, int64_t count, int64_t stride)
{
    if (count == 0 || item.size == 0) {
        layout_release(item);
        return (struct layout){0};
    }
    if (count == 1)
        return item;
    if (!item.pattern && stride == item.size)
        return (struct layout){item.offset, count * item.size, NULL};
    struct pattern *pattern = memory_alloc(sizeof *pattern);
    pattern_init_strided(pattern, item, count, stride);
    layout_share(pattern->item);
    layout_release(item);
    return (struct layout){item.offset, pattern->size, pattern};
}

static bool are_equal(const struct layout *items, int64_t count)
{
    for (int64_t i = 1; i < count; i++)
        if (items[i].size != items[0].size || items[i].pattern != items[0].pattern)
            return false;
    return true;
}

static bool are_evenly_spaced(const struct layout *items, int64_t count)
{
    for (int64_t i = 2; i < count; i++)
        if (items[i].offset - items[i - 1].offset != items[1].offset - items[0].offset)
            return false;
    return true;
}

static struct layout join_equal(const struct layout *items, int64_t count)
{
    if (count == 1)
        return items[0];
    if (items[0].pattern)
        items[0].pattern->references -= count - 1; /* the result needs it once */
    if (are_evenly_spaced(items, count))
        return layout_repeat(items[0], count, items[1].offset - items[0].offset);

    struct pattern *pattern = memory_alloc(sizeof *pattern);
    init_uniform(pattern, PATTERN_INDEXED, items[0], count);
    pattern->offsets = memory_resize(NULL, count, sizeof *pattern->offsets);
    for (int64_t i = 0; i < count; i++)
        pattern->offsets[i] = items[i].offset - items[0].offset;
    return (struct layout){items[0].offset, pattern->size, pattern};
}

static struct layout join_mixed(const struct layout *items, int64_t count)
{
    struct pattern *pattern = memory_alloc(sizeof *pattern);
    *pattern = (struct pattern){.kind = PATTERN_MIXED, .references = 1, .count = count};
    pattern->parts = memory_resize(NULL, count, sizeof *pattern->parts);
    for (int64_t i = 0; i < count; i++) {
        pattern->parts[i] = (struct part){items[i], pattern->size};
        pattern->parts[i].layout.offset -= items[0].offset;
        pattern->size += items[i].size;
        pattern->runs += layout_runs(items[i]);
    }
    return (struct layout){items[0].offset, pattern->size, pattern};
}

/* Returns how many items are left when runs that touch have become one. */
static int64_t merge_runs(const struct layout *items, int64_t count, struct layout *merged)
{
    struct layout *last = merged;
    *last = items[0];
    for (int64_t i = 1; i < count; i++) {
        if (!last->pattern && !items[i].pattern && last->offset + last->size == items[i].offset)
            last->size += items[i].size;
        else
            *++last = items[i];
    }
    return last - merged + 1;
}

struct layout layout_join(const struct layout *items, int64_t count)
{
    if (count == 0)
        return (struct layout){0};
    struct layout *merged = memory_resize(NULL, count, sizeof *merged);
    int64_t merged_count = merge_runs(items, count, merged);
    struct layout joined;
    if (are_equal(merged, merged_count))
        joined = join_equal(merged, merged_count);
    else if (are_equal(items, count) && count < MERGE_GAIN * merged_count)
        joined = join_equal(items, count);
    else
        joined = join_mixed(merged, merged_count);
    free(merged);
    return joined;
}
