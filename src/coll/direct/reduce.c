/* Direct reductions. Operands lie in the outboxes as they do in memory, and are combined from there, in the
 * order of coll/tree.h. */
#include "coll/direct/boxes.h"
#include "coll/direct/round.h"
#include "coll/tree.h"
#include "datatype/shared.h"

/* Up to this many bytes read from the others, one round beats the two that sharing the work takes. */
enum { WHOLE_READ_LIMIT = 8 * KIB };

_Static_assert((int)WHOLE_READ_LIMIT <= (int)TRAY_BYTES, "a whole operand fits on a tray");

static bool gets_result(const struct direct *direct, int root)
{
    return root == EVERYONE || root == direct->rank;
}

static void copy_out(void *shared, struct buffer from)
{
    buffer_copy(&(struct buffer){shared, from.count, from.type}, &from, buffer_bytes(&from));
}

static void copy_in(struct buffer to, const void *shared)
{
    if (likely(buffer_is_contiguous(&to)))
        buffer_unpack_shared(&to, 0, shared, buffer_bytes(&to));
    else
        buffer_copy(&to, &(struct buffer){(void *)shared, to.count, to.type}, buffer_bytes(&to));
}

/* Combines a strip of two or more operands, from `offset` bytes on. `out` is written last, so it may be one
 * of them. Partial results go to `strips`. */
static void combine_strip(const struct reduction *strip, const char *const *operands, int count,
                          int64_t offset, char *out, char *strips)
{
    int left_count = tree_left_size(count);
    const char *left = operands[0] + offset;
    const char *right = operands[left_count] + offset;
    if (left_count > 1) {
        combine_strip(strip, operands, left_count, offset, strips, strips);
        left = strips;
    }
    if (count - left_count > 1) {
        char *next = strips + STRIP_BYTES;
        combine_strip(strip, operands + left_count, count - left_count, offset, next, next);
        right = next;
    }
    op_combine(strip->op, left, right, out, strip->count, strip->type);
}

/* `own` stands in for this member's payload. */
static const char *operand_of(const struct direct *direct, int member, const struct reduction *reduction,
                              const void *own)
{
    return member == direct->rank ? own
                                  : round_payload(direct, member, reduction->count * reduction->type->extent);
}

static NOINLINE void combine_wide_panel(const struct direct *direct, const struct panel *panel,
                                        const struct reduction *reduction, const void *own, char *out)
{
    const char *operands[PANEL_LIMIT] = {0};
    for (int i = 0; i < panel->count; i++)
        operands[i] = operand_of(direct, panel->members[i], reduction, own);
    int64_t extent = reduction->type->extent;
    int64_t strip_count = STRIP_BYTES / extent;
    for (int64_t index = 0; index < reduction->count; index += strip_count) {
        struct reduction strip = reduction_part(reduction, index, strip_count);
        combine_strip(&strip, operands, panel->count, index * extent, out + index * extent, direct->strips);
    }
}

static void combine_panel(const struct direct *direct, const struct panel *panel,
                          const struct reduction *reduction, const void *own, char *out)
{
    if (unlikely(direct->is_disputed))
        return;
    if (panel->count > 2) {
        combine_wide_panel(direct, panel, reduction, own, out);
        return;
    }
    const char *left = operand_of(direct, panel->members[0], reduction, own);
    const char *right = operand_of(direct, panel->members[1], reduction, own);
    op_combine(reduction->op, left, right, out, reduction->count, reduction->type);
}

/* One round, in which partial results climb through the panels. Only the root waits for all members. */
static void reduce_whole(struct direct *direct, const struct reduction *reduction, int root)
{
    int reader = direct->parent == EVERYONE ? root : direct->parent;
    char *payload = round_open(direct, reduction->count * reduction->type->extent, reader);
    const void *partial = reduction->input;
    for (int level = 0; level < direct->led_count; level++) {
        round_await(direct, direct->led[level].members, direct->led[level].count);
        combine_panel(direct, &direct->led[level], reduction, partial, payload);
        partial = payload;
    }
    if (direct->led_count == 0 && reader != direct->rank) {
        struct buffer input = reduction_input(reduction);
        if (likely(buffer_is_contiguous(&input)))
            buffer_pack_shared(&direct->race, &input, 0, payload, buffer_bytes(&input));
        else
            copy_out(payload, input);
    }
    round_post(direct);
    if (reader != EVERYONE)
        round_wake(direct, reader, NEWS_POSTED);

    if (root == EVERYONE)
        round_meet(direct);
    else if (root == direct->rank)
        round_await(direct, direct->top.members, direct->top.count);
    if (gets_result(direct, root))
        combine_panel(direct, &direct->top, reduction, partial, reduction->output);
    round_close_panels(direct);
}

/* As many elements as the boxes hold, of which each member reduces one slice. */
struct batch {
    struct reduction reduction;
    int64_t slice_count; /* whole cache lines, so the last slices may be short or empty */
};

static struct batch batch_at(const struct direct *direct, const struct reduction *whole, int64_t index)
{
    int64_t line = larger(1, CACHE_LINE / whole->type->extent);
    int64_t lines_per_box = direct->box_bytes / (line * whole->type->extent);
    struct reduction reduction = reduction_part(whole, index, lines_per_box * line * direct->size);
    int64_t lines = (reduction.count + line * direct->size - 1) / (line * direct->size);
    return (struct batch){reduction, lines * line};
}

static struct reduction slice_of(const struct batch *batch, int member)
{
    return reduction_part(&batch->reduction, member * batch->slice_count, batch->slice_count);
}

/* Takes a member's finished slice of one batch out of its box, and puts the input for its next slice in. */
static void refill_box(char *box, struct reduction finished, struct reduction next, int64_t strip_count)
{
    for (int64_t index = 0; index < larger(finished.count, next.count); index += strip_count) {
        struct reduction result = reduction_part(&finished, index, strip_count);
        struct reduction input = reduction_part(&next, index, strip_count);
        copy_in(reduction_output(&result), box + index * next.type->extent);
        copy_out(box + index * next.type->extent, reduction_input(&input));
    }
}

/* Leaves the result in the boxes of those who want it. */
static void reduce_own_slice(const struct direct *direct, struct reduction slice, int root,
                             int64_t strip_count)
{
    char *operands[DIRECT_MEMBER_LIMIT] = {0};
    for (int member = 0; member < direct->size; member++)
        operands[member] = member == direct->rank ? (char *)slice.input : box_with(direct, member);
    for (int64_t index = 0; index < slice.count; index += strip_count) {
        struct reduction strip = reduction_part(&slice, index, strip_count);
        int64_t offset = index * slice.type->extent;
        char *out = gets_result(direct, root) ? strip.output : operands[root] + offset;
        combine_strip(&strip, (const char *const *)operands, direct->size, offset, out, direct->strips);
        for (int member = 0; root == EVERYONE && member < direct->size; member++)
            if (member != direct->rank)
                copy_out(operands[member] + offset, reduction_output(&strip));
    }
}

static void reduce_in_slices(struct direct *direct, const struct reduction *reduction, int root)
{
    int64_t strip_count = STRIP_BYTES / reduction->type->extent;
    struct batch finished = {.reduction = reduction_part(reduction, 0, 0)};
    for (int64_t index = 0;;) {
        struct batch batch = batch_at(direct, reduction, index);
        for (int member = round_next(direct, direct->rank); member != direct->rank;
             member = round_next(direct, member))
            refill_box(box_with(direct, member), slice_of(&finished, member), slice_of(&batch, member),
                       strip_count);
        if (batch.reduction.count == 0 || !boxes_swap(direct))
            return;
        reduce_own_slice(direct, slice_of(&batch, direct->rank), root, strip_count);
        if (!boxes_swap(direct))
            return;
        if (gets_result(direct, root))
            finished = batch;
        index += batch.reduction.count;
    }
}

/* For two members: one copies a piece in while the root combines the piece before. The barrier finds a
 * dispute over the size before they count different numbers of rounds. */
static void reduce_in_pieces(struct direct *direct, const struct reduction *reduction, int root)
{
    int64_t extent = reduction->type->extent;
    int64_t piece = round_piece_bytes(direct, reduction->count * extent) / extent;
    direct_barrier(direct);
    for (int64_t index = 0; index < reduction->count && !direct->is_disputed; index += piece) {
        struct reduction part = reduction_part(reduction, index, piece);
        reduce_whole(direct, &part, root);
    }
}

void direct_reduce(struct direct *direct, const struct reduction *reduction, int root_or_everyone)
{
    int64_t bytes = reduction->count * reduction->type->extent;
    if (likely(bytes * (direct->top.count - 1) <= WHOLE_READ_LIMIT))
        reduce_whole(direct, reduction, root_or_everyone);
    else if (direct->size == 2 && root_or_everyone != EVERYONE)
        reduce_in_pieces(direct, reduction, root_or_everyone);
    else
        reduce_in_slices(direct, reduction, root_or_everyone);
}
