/* Direct reductions. As in combiner.h, sizes and offsets count the padding of elements too. */
#include "coll/direct/boxes.h"
#include "coll/direct/combiner.h"
#include "coll/direct/round.h"
#include "datatype/blocks.h"
#include "datatype/shared.h"

/* Up to this many bytes read from the others, one round beats the two that sharing the work takes. Two
 * members read from boxes, which is cheaper. */
enum { WHOLE_READ_LIMIT = 8 * KIB, PAIR_READ_LIMIT = 16 * KIB };

_Static_assert((int)WHOLE_READ_LIMIT <= (int)TRAY_BYTES, "a whole operand fits on a tray");

/* Some of a reduction's elements. */
struct stretch {
    int64_t start, bytes;
};

static int64_t span_of(const struct reduction *reduction)
{
    return reduction->count * reduction->type->extent;
}

static bool gets_result(const struct direct *direct, int root)
{
    return root == EVERYONE || root == direct->rank;
}

/* Two members need only one swap of their boxes, which beats a tray. */
static bool is_read_whole(const struct direct *direct, int64_t bytes)
{
    return direct->size == 2 ? bytes <= NOTE_PAYLOAD : bytes * (direct->top.count - 1) <= WHOLE_READ_LIMIT;
}

/* Its `count` operands are still to be set. */
static struct combiner combiner_for(const struct direct *direct, const struct reduction *reduction, int count)
{
    return (struct combiner){.combine = op_kernel(reduction->op, reduction->type),
                             .strip_bytes = combiner_strip_bytes(reduction->type),
                             .operands = direct->operands,
                             .count = count,
                             .partials = direct->partials + STRIP_BYTES};
}

/* Combines a part of the payloads of a panel's members. `own` stands in for this member's. */
static void combine_panel(const struct direct *direct, const struct panel *panel,
                          const struct reduction *reduction, const char *own, struct stretch part, char *out)
{
    if (unlikely(direct->is_disputed))
        return;
    const char **operands = direct->operands;
    int own_place = -1;
    for (int i = 0; i < panel->count; i++) {
        if (panel->members[i] == direct->rank)
            own_place = i;
        operands[i] = (own_place == i ? own : round_payload(direct, panel->members[i])) + part.start;
    }
    if (panel->count == 2 && part.bytes <= NOTE_PAYLOAD) {
        op_kernel(reduction->op, reduction->type)(operands[0], operands[1], out, part.bytes);
        return;
    }
    struct combiner combiner = combiner_for(direct, reduction, panel->count);
    combiner.own = own_place;
    combiner_run(&combiner, part.bytes, out);
}

/* One round, in which partial results climb through the panels. Only those who get a result wait for all
 * members, and they work out the part that they keep. */
static NOINLINE FLATTEN void reduce_whole(struct direct *direct, const struct reduction *reduction, int root,
                                          struct stretch kept)
{
    int reader = direct->parent == EVERYONE ? root : direct->parent;
    struct stretch whole = {0, span_of(reduction)};
    char *payload = round_open(direct, whole.bytes, reader);
    const char *partial = reduction->input;
    for (int level = 0; level < direct->led_count; level++) {
        round_await(direct, direct->led[level].members, direct->led[level].count);
        combine_panel(direct, &direct->led[level], reduction, partial, whole, payload);
        partial = payload;
    }
    if (direct->led_count == 0 && reader != direct->rank)
        combiner_copy(reduction->type, payload, partial, whole.bytes);
    if (kept.start > 0 && reduction->output == reduction->input)
        partial = payload; /* the result may straddle the input that it is made of */

    round_post(direct);
    if (reader != EVERYONE)
        round_wake(direct, reader, NEWS_POSTED);

    if (root == EVERYONE)
        round_meet(direct);
    else if (root == direct->rank)
        round_await(direct, direct->top.members, direct->top.count);
    else
        round_ready_tray(direct, whole.bytes);
    if (gets_result(direct, root))
        combine_panel(direct, &direct->top, reduction, partial, kept, reduction->output);
    round_close_panels(direct);
}

/* Of two members, one copies a piece in while the root combines the piece before. */
static void stream_to_root(struct direct *direct, const struct reduction *reduction, int64_t piece)
{
    int64_t bytes = span_of(reduction);
    struct buffer input = reduction_input(reduction);
    int root = !direct->rank;
    int64_t offset = 0;
    do {
        int64_t length = smaller(piece, bytes - offset);
        char *payload = round_open(direct, length, root);
        if (likely(reduction->type->is_dense))
            round_pack_piece(direct, &input, offset, payload, length);
        else
            combiner_copy_padded(reduction->type, payload, (const char *)reduction->input + offset, length);
        offset += length;
        round_hand_over(direct, root, offset < bytes);
    } while (offset < bytes && !direct->failure);
    round_ready_tray(direct, bytes);
}

static void combine_stream(struct direct *direct, const struct reduction *reduction, int64_t piece)
{
    int writer = !direct->rank;
    round_announce(direct);
    round_await(direct, &writer, 1);
    for (int64_t offset = 0;; offset += piece) {
        struct stretch part = {0, smaller(piece, span_of(reduction) - offset)};
        if (part.bytes > 0)
            combine_panel(direct, &direct->top, reduction, (const char *)reduction->input + offset, part,
                          (char *)reduction->output + offset);
        if (!round_take_over(direct, writer))
            return;
        round_follow(direct, writer);
    }
}

static NOINLINE FLATTEN void reduce_in_stream(struct direct *direct, const struct reduction *reduction,
                                              int root)
{
    int64_t piece = round_piece_bytes(direct, span_of(reduction));
    piece -= piece % reduction->type->extent;
    if (root == direct->rank)
        combine_stream(direct, reduction, piece);
    else
        stream_to_root(direct, reduction, piece);
}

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

/* Each member works out its share, a boxful for each swap. The shares are worked through side by side, so in
 * place the result covers only what has been passed on, and this member's own input. */
static NOINLINE FLATTEN void reduce_shares(struct direct *direct, const struct reduction *reduction,
                                           int64_t longest)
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
    struct stretch part;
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

static struct stretch slice_of(const struct batch *batch, int member)
{
    int64_t offset = member * batch->slice_bytes;
    return (struct stretch){batch->part.start + offset,
                            clamp(batch->part.bytes - offset, 0, batch->slice_bytes)};
}

/* Takes a member's finished slice of one batch out of its box, and puts the input for its next slice in. */
static void refill_box(char *box, const struct reduction *reduction, struct stretch finished,
                       struct stretch next)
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
static void refill_box_in_strips(char *box, const struct reduction *reduction, struct stretch finished,
                                 struct stretch next)
{
    char *output = (char *)reduction->output + finished.start;
    const char *input = (const char *)reduction->input + next.start;
    for (int64_t at = 0; at < larger(finished.bytes, next.bytes); at += STRIP_BYTES) {
        strip_fetch_ahead(box, finished.bytes, at, STRIP_BYTES);
        if (at < finished.bytes)
            memcpy(output + at, box + at, opaque(smaller(STRIP_BYTES, finished.bytes - at)));
        if (at < next.bytes)
            memcpy(box + at, input + at, opaque(smaller(STRIP_BYTES, next.bytes - at)));
    }
}

/* Leaves the result in the boxes of those who want it. */
static void reduce_own_slice(const struct direct *direct, const struct reduction *reduction,
                             struct stretch slice, int root)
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

static NOINLINE FLATTEN void reduce_in_slices(struct direct *direct, const struct reduction *reduction,
                                              int root)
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

/* Each of two members works out all of the result. */
static NOINLINE void reduce_at_both(struct direct *direct, const struct reduction *reduction)
{
    for (int member = 0; member < 2; member++) {
        direct->members[member].share_start = 0;
        direct->members[member].share_bytes = span_of(reduction);
    }
    reduce_shares(direct, reduction, span_of(reduction));
}

static void reduce_by_handshake(struct direct *direct, const struct reduction *reduction, int64_t bytes)
{
    kernel *combine = op_kernel(reduction->op, reduction->type);
    uint64_t own = 0;
    block_copy((char *)&own, reduction->input, bytes);
    uint64_t words[2] = {own, own};
    words[!direct->rank] = handshake_trade(direct, own);
    if (likely(!direct->is_disputed))
        combine((const char *)&words[0], (const char *)&words[1], reduction->output, bytes);
}

void direct_reduce(struct direct *direct, const struct reduction *reduction, int root_or_everyone)
{
    int64_t bytes = span_of(reduction);
    if (direct->size == 2 && root_or_everyone != EVERYONE)
        reduce_in_stream(direct, reduction, root_or_everyone);
    else if (direct->handshake.own && bytes <= (int64_t)sizeof(uint64_t) && reduction->type->is_dense)
        reduce_by_handshake(direct, reduction, bytes);
    else if (likely(is_read_whole(direct, bytes)))
        reduce_whole(direct, reduction, root_or_everyone, (struct stretch){0, bytes});
    else if (direct->size == 2 && bytes <= PAIR_READ_LIMIT)
        reduce_at_both(direct, reduction);
    else
        reduce_in_slices(direct, reduction, root_or_everyone);
}

void direct_reduce_scatter(struct direct *direct, const struct reduction *reduction,
                           const struct blocks *shares)
{
    int64_t start = 0;
    int64_t longest = 0;
    for (int i = 0; i < direct->size; i++) {
        struct participant *member = &direct->members[i];
        int64_t count = blocks_are_regular(shares) ? shares->first.count : shares->counts[i];
        member->share_start = start;
        member->share_bytes = count * reduction->type->extent;
        start += member->share_bytes;
        longest = larger(longest, member->share_bytes);
    }
    const struct participant *self = &direct->members[direct->rank];
    if (is_read_whole(direct, span_of(reduction)))
        reduce_whole(direct, reduction, EVERYONE, (struct stretch){self->share_start, self->share_bytes});
    else
        reduce_shares(direct, reduction, longest);
}
