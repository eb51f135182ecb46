/* Direct reductions. Operands lie in the outboxes as they do in memory, and are combined from there, in the
 * order of coll/tree.h. */
#include "coll/direct/round.h"
#include "coll/tree.h"
#include "datatype/shared.h"

enum {
    /* Up to this many bytes read from the others, one round beats the two that sharing the work takes. */
    WHOLE_READ_LIMIT = 16 * KIB,
};

/* Where some members' operands are. */
struct operands {
    const struct direct *direct;
    const struct reduction *reduction;
    const int *members; /* NULL for all */
    int count;
    uint64_t round;
    int64_t payload_bytes;
    int64_t offset;  /* within each payload */
    const char *own; /* used instead of this member's payload */
};

static void copy_out(struct direct *direct, void *payload, struct buffer from)
{
    if (likely(buffer_is_contiguous(&from)))
        buffer_pack_shared(&direct->race, &from, 0, payload, buffer_bytes(&from));
    else
        buffer_copy(&(struct buffer){payload, from.count, from.type}, &from, buffer_bytes(&from));
}

static void copy_in(struct buffer to, const void *payload)
{
    if (likely(buffer_is_contiguous(&to)))
        buffer_unpack_shared(&to, 0, payload, buffer_bytes(&to));
    else
        buffer_copy(&to, &(struct buffer){(void *)payload, to.count, to.type}, buffer_bytes(&to));
}

static const char *operand_at(const struct operands *operands, int index)
{
    int member = operands->members ? operands->members[index] : index;
    if (member == operands->direct->rank)
        return operands->own;
    return round_payload(operands->direct, member, operands->round, operands->payload_bytes) +
           operands->offset;
}

/* Combines `count` elements of operands `first` to `end` - 1, at least two. `out` is written last. */
static void combine_strip(const struct operands *operands, int first, int end, int64_t count, char *out,
                          char *strips)
{
    int middle = first + tree_left_size(end - first);
    const char *left = strips;
    const char *right = strips + STRIP_BYTES;
    if (middle - first == 1)
        left = operand_at(operands, first);
    else
        combine_strip(operands, first, middle, count, strips, strips);
    if (end - middle == 1)
        right = operand_at(operands, middle);
    else
        combine_strip(operands, middle, end, count, strips + STRIP_BYTES, strips + STRIP_BYTES);
    op_combine(operands->reduction->op, left, right, out, count, operands->reduction->type);
}

/* `out` may be the member's own operand. Partial results are kept in strips that stay in the first cache. */
static void combine(struct operands *operands, int64_t count, char *out)
{
    const struct reduction *reduction = operands->reduction;
    if (operands->count == 2) {
        op_combine(reduction->op, operand_at(operands, 0), operand_at(operands, 1), out, count,
                   reduction->type);
        return;
    }
    int64_t extent = reduction->type->extent;
    int64_t strip = STRIP_BYTES / extent;
    for (int64_t done = 0; done < count; done += strip) {
        int64_t length = smaller(strip, count - done);
        combine_strip(operands, 0, operands->count, length, out + done * extent, operands->direct->strips);
        operands->own += length * extent;
        operands->offset += length * extent;
    }
}

static void combine_panel(const struct direct *direct, const struct panel *panel,
                          const struct reduction *reduction, const void *own, void *out)
{
    if (unlikely(direct->is_disputed))
        return;
    int64_t bytes = reduction->count * reduction->type->extent;
    struct operands operands = {direct, reduction, panel->members, panel->count, direct->round, bytes,
                                0,      own};
    combine(&operands, reduction->count, out);
}

static bool gets_result(const struct direct *direct, int root)
{
    return root == EVERYONE || root == direct->rank;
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
    if (partial != payload && reader != direct->rank)
        copy_out(direct, payload, reduction_input(reduction));
    round_post(direct);
    if (reader != EVERYONE)
        round_wake(direct, reader);

    if (root == EVERYONE)
        round_meet(direct);
    else if (root == direct->rank)
        round_await(direct, direct->top.members, direct->top.count);
    if (gets_result(direct, root))
        combine_panel(direct, &direct->top, reduction, partial, reduction->output);
    round_close_panels(direct);
}

/* For two members: one copies a piece in while the root combines the piece before. The barrier finds a
 * dispute over the size before they count different numbers of rounds. */
static void reduce_in_pieces(struct direct *direct, const struct reduction *reduction, int root)
{
    int64_t piece = clamp(reduction->count / TRAY_COUNT, 1, direct->tray_bytes / reduction->type->extent);
    direct_barrier(direct);
    for (int64_t index = 0; index < reduction->count && !direct->is_disputed; index += piece) {
        struct reduction part = reduction_part(reduction, index, piece);
        reduce_whole(direct, &part, root);
    }
}

/* As many elements as a tray holds, of which each member reduces one slice. */
struct batch {
    struct reduction reduction;
    int64_t slice_count; /* whole cache lines, so the last slices may be short or empty */
};

static struct batch batch_at(const struct direct *direct, const struct reduction *whole, int64_t index)
{
    int64_t line = larger(1, CACHE_LINE / whole->type->extent);
    int64_t most_lines = direct->tray_bytes / direct->size / (line * whole->type->extent);
    struct reduction reduction = reduction_part(whole, index, most_lines * line * direct->size);
    int64_t lines = (reduction.count + line * direct->size - 1) / (line * direct->size);
    return (struct batch){reduction, lines * line};
}

static struct reduction slice_of(const struct batch *batch, int member)
{
    return reduction_part(&batch->reduction, member * batch->slice_count, batch->slice_count);
}

/* A tray has a compartment for each member's slice. */
static int64_t compartment_of(const struct direct *direct, int member)
{
    return member * (direct->tray_bytes / direct->size & -CACHE_LINE);
}

static void offer_slices(struct direct *direct, const struct batch *batch, char *tray)
{
    for (int member = 0; member < direct->size; member++) {
        struct reduction slice = slice_of(batch, member);
        if (member != direct->rank && slice.count > 0)
            copy_out(direct, tray + compartment_of(direct, member), reduction_input(&slice));
    }
}

static void reduce_own_slice(struct direct *direct, const struct batch *batch, int root, char *tray)
{
    struct reduction slice = slice_of(batch, direct->rank);
    int64_t offset = compartment_of(direct, direct->rank);
    struct operands operands = {direct, &slice,     NULL, direct->size, direct->round - 1, direct->tray_bytes,
                                offset, slice.input};
    if (slice.count == 0)
        return;
    combine(&operands, slice.count, gets_result(direct, root) ? slice.output : tray + offset);
    if (root == EVERYONE)
        copy_out(direct, tray + offset, reduction_output(&slice));
}

static void fetch_slice(const struct direct *direct, const struct batch *batch, int member)
{
    struct reduction slice = slice_of(batch, member);
    const char *tray = round_payload(direct, member, direct->round, direct->tray_bytes);
    if (slice.count > 0)
        copy_in(reduction_output(&slice), tray + compartment_of(direct, member));
}

/* In each round a member's tray offers the others their slices of one batch, and holds in its own
 * compartment its finished slice of the batch before. So one meeting serves both. */
static void reduce_in_slices(struct direct *direct, const struct reduction *reduction, int root)
{

    struct batch offered = {.reduction = reduction_part(reduction, 0, 0)};
    int64_t index = 0;
    do {
        struct batch finished = offered;
        offered = batch_at(direct, reduction, index);
        index += offered.reduction.count;
        char *tray = round_open(direct, direct->tray_bytes, EVERYONE);
        reduce_own_slice(direct, &finished, root, tray);
        offer_slices(direct, &offered, tray);
        round_arrive(direct);

        round_meet(direct);
        for (int i = 1; i < direct->size && gets_result(direct, root) && !direct->is_disputed; i++)
            fetch_slice(direct, &finished, (direct->rank + i) % direct->size);
    } while (offered.reduction.count > 0 && !direct->is_disputed);
    round_close(direct);
    round_wake(direct, EVERYONE);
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
