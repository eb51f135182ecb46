/* The cursor descends only when it has to: `inside` may span many levels until somebody asks what is next. */
#include "datatype/cursor.h"

#include "base/numbers.h"

static struct cursor_frame *innermost(struct cursor *cursor)
{
    return &cursor->frames[cursor->level % CURSOR_FRAMES];
}

/* Fills the innermost frame, for a pattern of which `inside` bytes have been passed. */
static void enter(struct cursor *cursor, const struct pattern *pattern, int64_t origin)
{
    int64_t index = pattern_find(pattern, cursor->inside);
    cursor->inside -= pattern_start(pattern, index);
    *innermost(cursor) = (struct cursor_frame){pattern, origin, index};
}

void cursor_seek(struct cursor *cursor, int64_t position)
{
    cursor->position = position;
    cursor->inside = position;
    cursor->level = 0;
    cursor->oldest_level = 0;
    enter(cursor, &cursor->elements, cursor->origin);
}

void cursor_init(struct cursor *cursor, const struct datatype *type, int64_t count, int64_t position)
{
    cursor->origin = type->layout.offset;
    if (type->is_dense)
        pattern_init_strided(&cursor->elements, (struct layout){.size = count * type->size}, 1, 0);
    else if (count == 1 && type->layout.pattern)
        cursor->elements = *type->layout.pattern;
    else
        pattern_init_strided(&cursor->elements, type->layout, count, type->extent);
    cursor_seek(cursor, position);
}

/* The innermost frame that has an item left. */
static struct cursor_frame *unfinished_frame(struct cursor *cursor)
{
    struct cursor_frame *frame = innermost(cursor);
    while (frame->index == frame->pattern->count) {
        if (cursor->level == cursor->oldest_level) {
            cursor_seek(cursor, cursor->position);
            return innermost(cursor);
        }
        cursor->level--;
        frame = innermost(cursor);
        frame->index++;
    }
    return frame;
}

/* Enters the frame's item. Returns NULL if that is a run. */
static struct cursor_frame *descend(struct cursor *cursor, const struct cursor_frame *frame)
{
    struct layout item = pattern_item(frame->pattern, frame->index);
    if (!item.pattern)
        return NULL;
    cursor->level++;
    if (cursor->level - cursor->oldest_level == CURSOR_FRAMES)
        cursor->oldest_level++;
    enter(cursor, item.pattern, frame->origin + item.offset);
    return innermost(cursor);
}

/* What is left of the innermost frame's item, which is a run. */
static struct run rest_of_run(struct cursor *cursor)
{
    const struct cursor_frame *frame = innermost(cursor);
    struct layout item = pattern_item(frame->pattern, frame->index);
    return (struct run){frame->origin + item.offset + cursor->inside, item.size - cursor->inside};
}

static int64_t pass_run(struct cursor *cursor, struct run rest, int64_t limit)
{
    int64_t length = smaller(rest.length, limit);
    cursor->position += length;
    cursor->inside += length;
    if (length == rest.length) {
        cursor->inside = 0;
        innermost(cursor)->index++;
    }
    return length;
}

static struct run peek_run(struct cursor *cursor)
{
    const struct cursor_frame *frame = unfinished_frame(cursor);
    while (frame)
        frame = descend(cursor, frame);
    return rest_of_run(cursor);
}

struct run cursor_next_run(struct cursor *cursor, int64_t limit)
{
    struct run next = peek_run(cursor);
    struct run run = {next.offset, 0};
    while (next.offset == run.offset + run.length) {
        run.length += pass_run(cursor, next, limit - run.length);
        if (run.length == limit)
            break;
        next = peek_run(cursor);
    }
    return run;
}

static bool suits_batches(const struct pattern *pattern)
{
    if (pattern->kind == PATTERN_MIXED)
        return pattern->runs == pattern->count;
    return layout_runs(pattern->item) <= BATCH_ITEM_RUNS || pattern_is_equal_runs(pattern->item.pattern);
}

/* The frame's next whole items that fit in `limit`, which may be none. */
static struct batch whole_items(const struct cursor_frame *frame, int64_t limit)
{
    const struct pattern *pattern = frame->pattern;
    int64_t start = pattern_start(pattern, frame->index);
    struct batch batch = {frame->origin, pattern->size - start, pattern, frame->index,
                          pattern->count - frame->index};
    if (batch.length > limit) {
        int64_t end = pattern_find(pattern, start + limit);
        batch.count = end - frame->index;
        batch.length = pattern_start(pattern, end) - start;
    }
    return batch;
}

struct batch cursor_next_batch(struct cursor *cursor, int64_t limit)
{
    for (struct cursor_frame *frame = unfinished_frame(cursor); frame; frame = descend(cursor, frame)) {
        if (cursor->inside > 0 || !suits_batches(frame->pattern))
            continue;
        struct batch batch = whole_items(frame, limit);
        if (batch.count > 0) {
            frame->index += batch.count;
            cursor->position += batch.length;
            return batch;
        }
    }
    struct run rest = rest_of_run(cursor);
    return (struct batch){.offset = rest.offset, .length = pass_run(cursor, rest, limit)};
}
