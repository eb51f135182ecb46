/* Choosing how a direct reduction runs, and the ways that need no boxes. */
#include "coll/direct/reduce.h"

#include "datatype/blocks.h"

/* Up to this many bytes read from the others, one round beats the two that sharing the work takes. Two
 * members read from boxes, which is cheaper. */
enum { WHOLE_READ_LIMIT = 8 * KIB, PAIR_READ_LIMIT = 16 * KIB };

_Static_assert((int)WHOLE_READ_LIMIT <= (int)TRAY_BYTES, "a whole operand fits on a tray");

/* Two members need only one swap of their boxes, which beats a tray. */
static bool is_read_whole(const struct direct *direct, int64_t bytes)
{
    return direct->size == 2 ? bytes <= NOTE_PAYLOAD : bytes * (direct->top.count - 1) <= WHOLE_READ_LIMIT;
}

/* Combines a part of the payloads of a panel's members. `own` stands in for this member's. */
static void combine_panel(const struct direct *direct, const struct panel *panel,
                          const struct reduction *reduction, const char *own, struct byte_range part,
                          char *out)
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
                                          struct byte_range kept)
{
    int reader = direct->parent == EVERYONE ? root : direct->parent;
    struct byte_range whole = {0, span_of(reduction)};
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
        struct byte_range part = {0, smaller(piece, span_of(reduction) - offset)};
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
        reduce_whole(direct, reduction, root_or_everyone, (struct byte_range){0, bytes});
    else if (direct->size == 2 && bytes <= PAIR_READ_LIMIT)
        reduce_at_both(direct, reduction);
    else if (direct->is_crowded && root_or_everyone == EVERYONE)
        reduce_in_posted_slices(direct, reduction);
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
        reduce_whole(direct, reduction, EVERYONE, (struct byte_range){self->share_start, self->share_bytes});
    else
        reduce_shares(direct, reduction, longest);
}
