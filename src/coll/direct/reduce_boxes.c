/* The long direct reductions, in which each member combines its part straight out of the boxes. */
#include <string.h>

#include "coll/direct/boxes.h"
#include "coll/direct/reduce.h"
#include "datatype/shared.h"

/* Points the operands at the boxes, and this member's at `own`. */
static void aim_at_boxes(const struct direct *direct, struct combiner *combiner, const char *own)
{
    for (int member = 0; member < direct->size; member++)
        combiner->operands[member] = member == direct->rank ? own : box_with(direct, member);
    combiner->own = direct->rank;
}

/* How much a member's share has from `offset` on, up to `limit`. */
static int64_t left_of_share(const struct participant *member, int64_t offset, int64_t limit)
{
    return clamp(member->share_bytes - offset, 0, limit);
}

/* Puts up to `limit` bytes of each other member's share, from `offset` + `at` on, at `at` in its box. */
static void fill_boxes(const struct direct *direct, const struct reduction *reduction, int64_t offset,
                       int64_t at, int64_t limit)
{
    for (int member = round_next(direct, direct->rank); member != direct->rank;
         member = round_next(direct, member)) {
        const struct participant *other = &direct->members[member];
        int64_t length = left_of_share(other, offset + at, limit);
        const char *input = (const char *)reduction->input + other->share_start + offset + at;
        if (length > 0)
            combiner_copy(reduction->type, (char *)direct->operands[member] + at, input, length);
    }
}

/* Each swap brings a boxful. The shares are worked through side by side, so in place the result covers
 * only what has been passed on, and this member's own input. */
NOINLINE FLATTEN void reduce_shares(struct direct *direct, const struct reduction *reduction, int64_t longest)
{
    struct combiner combiner = combiner_for(direct, reduction, direct->size);
    int64_t strip = combiner.strip_bytes;
    int64_t piece = direct->box_bytes - direct->box_bytes % strip;
    const struct participant *self = &direct->members[direct->rank];
    const char *own = (const char *)reduction->input + self->share_start;
    bool straddles_own = reduction->output == reduction->input && self->share_start > 0;

    aim_at_boxes(direct, &combiner, own);
    fill_boxes(direct, reduction, 0, 0, piece);
    for (int64_t offset = 0; offset < longest && boxes_swap(direct); offset += piece) {
        aim_at_boxes(direct, &combiner, own + offset);
        int64_t arrived = left_of_share(self, offset, piece);
        int64_t leaving = clamp(longest - offset - piece, 0, piece);
        for (int64_t at = 0; at < larger(arrived, leaving); at += strip) {
            if (at < arrived) {
                char *result = (char *)reduction->output + offset + at;
                char *out = straddles_own ? direct->partials : result;
                int64_t length = combiner_run_strip(&combiner, arrived, at, out);
                if (straddles_own)
                    combiner_copy(reduction->type, result, out, length);
            }
            if (at < leaving)
                fill_boxes(direct, reduction, offset + piece, at, strip);
        }
    }
}

/* As much as the boxes hold, of which each member reduces one slice. */
struct batch {
    struct byte_range part;
    int64_t slice_bytes; /* whole cache lines, so the last slices may be short or empty */
};

static struct batch batch_at(const struct direct *direct, const struct reduction *reduction, int64_t start)
{
    int64_t extent = reduction->type->extent;
    int64_t line = larger(1, CACHE_LINE / extent) * extent;
    int64_t bytes = smaller(span_of(reduction) - start, direct->box_bytes / line * line * direct->size);
    int64_t lines = (bytes + line * direct->size - 1) / (line * direct->size);
    return (struct batch){{start, bytes}, lines * line};
}

static struct byte_range slice_of(const struct batch *batch, int member)
{
    int64_t offset = member * batch->slice_bytes;
    return (struct byte_range){batch->part.start + offset,
                               clamp(batch->part.bytes - offset, 0, batch->slice_bytes)};
}

/* Takes a member's finished slice of one batch out of its box, and puts the input for its next slice in. */
static void refill_box(char *box, const struct reduction *reduction, struct byte_range finished,
                       struct byte_range next)
{
    struct buffer output = reduction_output(reduction);
    if (likely(reduction->type->is_dense))
        buffer_unpack_shared(&output, finished.start, box, finished.bytes);
    else if (finished.bytes > 0)
        combiner_copy_padded(reduction->type, (char *)output.base + finished.start, box, finished.bytes);
    if (next.bytes > 0)
        combiner_copy(reduction->type, box, (const char *)reduction->input + next.start, next.bytes);
}

/* The same, for elements with no padding. */
static void refill_box_in_strips(char *box, const struct reduction *reduction, struct byte_range finished,
                                 struct byte_range next)
{
    char *output = (char *)reduction->output + finished.start;
    const char *input = (const char *)reduction->input + next.start;
    for (int64_t at = 0; at < larger(finished.bytes, next.bytes); at += STRIP_BYTES) {
        strip_fetch_ahead(box, finished.bytes, at, STRIP_BYTES);
        if (at < finished.bytes)
            memcpy(output + at, box + at, smaller(STRIP_BYTES, finished.bytes - at));
        if (at < next.bytes)
            memcpy(box + at, input + at, smaller(STRIP_BYTES, next.bytes - at));
    }
}

/* Leaves the result in the boxes of those who want it. */
static void reduce_own_slice(const struct direct *direct, const struct reduction *reduction,
                             struct byte_range slice, int root)
{
    struct combiner combiner = combiner_for(direct, reduction, direct->size);
    aim_at_boxes(direct, &combiner, (const char *)reduction->input + slice.start);
    char *result =
        gets_result(direct, root) ? (char *)reduction->output + slice.start : box_with(direct, root);
    for (int64_t at = 0; at < slice.bytes; at += combiner.strip_bytes) {
        int64_t length = combiner_run_strip(&combiner, slice.bytes, at, result + at);
        for (int member = 0; root == EVERYONE && member < direct->size; member++)
            if (member != direct->rank)
                combiner_copy(reduction->type, (char *)combiner.operands[member] + at, result + at, length);
    }
}

NOINLINE FLATTEN void reduce_in_slices(struct direct *direct, const struct reduction *reduction, int root)
{
    struct batch finished = {0};
    for (int64_t start = 0;;) {
        struct batch batch = batch_at(direct, reduction, start);
        bool is_in_strips = finished.part.bytes > 0 && reduction->type->is_dense && !direct->is_crowded;
        for (int member = round_next(direct, direct->rank); member != direct->rank;
             member = round_next(direct, member)) {
            char *box = box_with(direct, member);
            if (is_in_strips)
                refill_box_in_strips(box, reduction, slice_of(&finished, member), slice_of(&batch, member));
            else
                refill_box(box, reduction, slice_of(&finished, member), slice_of(&batch, member));
        }
        if (batch.part.bytes == 0 || !boxes_swap(direct))
            return;
        reduce_own_slice(direct, reduction, slice_of(&batch, direct->rank), root);
        if (!boxes_swap(direct))
            return;
        if (gets_result(direct, root))
            finished = batch;
        start += batch.part.bytes;
    }
}

static void hand_out_slices(const struct direct *direct, const struct reduction *reduction,
                            const struct batch *batch)
{
    for (int member = round_next(direct, direct->rank); member != direct->rank;
         member = round_next(direct, member))
        refill_box(box_with(direct, member), reduction, (struct byte_range){0}, slice_of(batch, member));
}

static void collect_slices(const struct direct *direct, const struct reduction *reduction,
                           const struct batch *batch)
{
    for (int member = 0; member < direct->size; member++) {
        struct byte_range slice = slice_of(batch, member);
        if (slice.bytes > 0)
            combiner_copy(reduction->type, (char *)reduction->output + slice.start,
                          round_payload(direct, member), slice.bytes);
    }
}

/* A meeting brings the results of one batch, and in the boxes the input of the next. */
NOINLINE FLATTEN void reduce_in_posted_slices(struct direct *direct, const struct reduction *reduction)
{
    struct combiner combiner = combiner_for(direct, reduction, direct->size);
    struct batch batch = batch_at(direct, reduction, 0);
    hand_out_slices(direct, reduction, &batch);
    boxes_swap(direct);
    while (batch.part.bytes > 0 && !direct->is_disputed) {
        struct batch next = batch_at(direct, reduction, batch.part.start + batch.part.bytes);
        struct byte_range own = slice_of(&batch, direct->rank);
        aim_at_boxes(direct, &combiner, (const char *)reduction->input + own.start);
        combiner_run(&combiner, own.bytes, round_open(direct, own.bytes, EVERYONE));
        hand_out_slices(direct, reduction, &next);
        round_arrive(direct);
        round_meet(direct);
        if (boxes_change_hands(direct))
            collect_slices(direct, reduction, &batch);
        batch = next;
    }
    round_close(direct);
    round_wake(direct, EVERYONE, NEWS_CLOSED);
}
