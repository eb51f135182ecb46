/* The direct collectives in which all members know the sizes, and that only move data. It lies packed in the
 * outboxes, so any datatypes will do. */
#include "coll/direct/boxes.h"
#include "coll/direct/round.h"
#include "coll/direct/strips.h"
#include "datatype/shared.h"

enum { SHORT_BLOCK_BYTES = 8 * KIB };

static NOINLINE FLATTEN void meet_by_notes(struct direct *direct)
{
    round_open(direct, 0, direct->parent);
    round_arrive(direct);
    round_meet(direct);
    round_close_panels(direct);
}

void direct_barrier(struct direct *direct)
{
    if (direct->handshake.own && likely(!direct->is_disputed))
        handshake_trade(direct, 0);
    else
        meet_by_notes(direct);
}

static void bcast_from_here(struct direct *direct, const struct buffer *data)
{
    int64_t bytes = direct->terms.bytes;
    int64_t piece = round_piece_bytes(direct, bytes);
    int64_t offset = 0;
    do {
        int64_t length = smaller(piece, bytes - offset);
        round_pack_piece(direct, data, offset, round_open(direct, length, EVERYONE), length);
        offset += length;
        round_hand_over(direct, EVERYONE, offset < bytes);
    } while (offset < bytes && !direct->failure);
    round_ready_tray(direct, bytes);
}

static void bcast_from_root(struct direct *direct, const struct buffer *data, int root)
{
    int64_t bytes = direct->terms.bytes;
    int64_t piece = round_piece_bytes(direct, bytes);
    int64_t offset = 0;
    do {
        round_follow(direct, root);
        if (likely(!direct->is_disputed))
            buffer_unpack_shared(data, offset, round_payload(direct, root), smaller(piece, bytes - offset));
        offset += piece;
    } while (round_take_over(direct, root));
}

NOINLINE FLATTEN void direct_bcast(struct direct *direct, const struct buffer *data, int root)
{
    if (direct->rank == root)
        bcast_from_here(direct, data);
    else
        bcast_from_root(direct, data, root);
}

/* An all-to-all, or an allgather. */
struct exchange {
    const struct blocks *send, *recv;
    bool is_same_for_all;
};

static struct buffer outgoing_block(const struct direct *direct, const struct exchange *exchange, int member)
{
    if (blocks_are_in_place(exchange->send))
        return blocks_at(exchange->recv, exchange->is_same_for_all ? direct->rank : member);
    return exchange->is_same_for_all ? exchange->send->first : blocks_at(exchange->send, member);
}

static void copy_own_block(const struct direct *direct, const struct exchange *exchange)
{
    if (blocks_are_in_place(exchange->send))
        return;
    struct buffer to = blocks_at(exchange->recv, direct->rank);
    struct buffer from = outgoing_block(direct, exchange, direct->rank);
    buffer_copy(&to, &from, buffer_bytes(&to));
}

/* How much a block has from `offset` on, up to `limit`. */
static int64_t piece_bytes(const struct buffer *block, int64_t offset, int64_t limit)
{
    return clamp(buffer_bytes(block) - offset, 0, limit);
}

/* Takes the piece before `offset` out of a member's box, and puts the piece from `offset` on in. */
static void refill_box(const struct direct *direct, const struct exchange *exchange, int member,
                       int64_t offset)
{
    char *box = box_with(direct, member);
    if (offset > 0) {
        struct buffer incoming = blocks_at(exchange->recv, member);
        int64_t earlier = offset - direct->box_bytes;
        buffer_unpack_shared(&incoming, earlier, box, piece_bytes(&incoming, earlier, direct->box_bytes));
    }
    struct buffer outgoing = outgoing_block(direct, exchange, member);
    buffer_pack(&outgoing, offset, box, piece_bytes(&outgoing, offset, direct->box_bytes));
}

/* The same, and while the box's lines are on their way, it copies a piece of this member's own block. */
static NOINLINE FLATTEN void refill_box_in_strips(const struct direct *direct,
                                                  const struct exchange *exchange, int member, int64_t offset,
                                                  bool copies_own)
{
    struct buffer incoming = blocks_at(exchange->recv, member);
    struct buffer outgoing = outgoing_block(direct, exchange, member);
    struct buffer own_to = blocks_at(exchange->recv, direct->rank);
    struct buffer own_from = outgoing_block(direct, exchange, direct->rank);

    int64_t earlier = offset - direct->box_bytes;
    int64_t arrived = piece_bytes(&incoming, earlier, direct->box_bytes);
    int64_t leaving = piece_bytes(&outgoing, offset, direct->box_bytes);
    int64_t staying = copies_own ? piece_bytes(&own_to, earlier, direct->box_bytes) : 0;

    char *box = box_with(direct, member);
    for (int64_t at = 0; at < larger(larger(arrived, leaving), staying); at += STRIP_BYTES) {
        strip_fetch_ahead(box, arrived, at, STRIP_BYTES);
        if (at < staying)
            buffer_copy_part(&own_to, &own_from, earlier + at, smaller(STRIP_BYTES, staying - at));
        if (at < arrived)
            buffer_unpack(&incoming, earlier + at, box + at, smaller(STRIP_BYTES, arrived - at));
        if (at < leaving)
            buffer_pack(&outgoing, offset + at, box + at, smaller(STRIP_BYTES, leaving - at));
    }
}

/* Scattered data would be looked up anew for each strip. A crowded node finds little in any cache. And a
 * short own block is copied in the time that the first swap takes anyway. */
static bool suits_strips(const struct direct *direct, const struct exchange *exchange, int64_t longest)
{
    return longest > SHORT_BLOCK_BYTES && !direct->is_crowded && exchange->recv->first.type->is_dense &&
           (blocks_are_in_place(exchange->send) || exchange->send->first.type->is_dense);
}

static NOINLINE FLATTEN void exchange_by_boxes(struct direct *direct, const struct exchange *exchange,
                                               int64_t longest)
{
    int rank = direct->rank;
    int next = round_next(direct, rank);
    bool is_in_strips = suits_strips(direct, exchange, longest);
    for (int64_t offset = 0;; offset += direct->box_bytes) {
        for (int member = next; member != rank; member = round_next(direct, member)) {
            if (is_in_strips && offset > 0)
                refill_box_in_strips(direct, exchange, member, offset,
                                     member == next && !blocks_are_in_place(exchange->send));
            else
                refill_box(direct, exchange, member, offset);
        }
        if (offset >= longest)
            return;
        boxes_give(direct);
        if (offset == 0 && !is_in_strips)
            copy_own_block(direct, exchange);
        if (!boxes_take(direct))
            return;
    }
}

NOINLINE FLATTEN void direct_allgather(struct direct *direct, const struct blocks *send,
                                       const struct blocks *recv, int64_t longest)
{
    int rank = direct->rank;
    struct exchange exchange = {send, recv, .is_same_for_all = true};
    if (direct->size == 2 && longest > NOTE_PAYLOAD) {
        exchange_by_boxes(direct, &exchange, longest);
        return;
    }
    struct buffer own = outgoing_block(direct, &exchange, rank);
    for (int64_t offset = 0; offset < longest; offset += TRAY_BYTES) {
        int64_t length = piece_bytes(&own, offset, TRAY_BYTES);
        char *payload = round_open(direct, smaller(TRAY_BYTES, longest - offset), EVERYONE);
        buffer_pack_shared(&direct->race, &own, offset, payload, length);
        round_arrive(direct);
        if (offset == 0)
            copy_own_block(direct, &exchange);
        round_meet(direct);
        if (unlikely(direct->is_disputed))
            break;
        for (int member = round_next(direct, rank); member != rank; member = round_next(direct, member)) {
            struct buffer block = blocks_at(recv, member);
            buffer_unpack_shared(&block, offset, round_payload(direct, member),
                                 piece_bytes(&block, offset, TRAY_BYTES));
        }
    }
    round_close(direct);
    round_wake(direct, EVERYONE, NEWS_CLOSED);
}

/* A note has a block for each other member, in rank order. */
static void alltoall_by_notes(struct direct *direct, const struct exchange *exchange)
{
    int rank = direct->rank;
    int64_t bytes = direct->terms.bytes;
    int64_t total = (direct->size - 1) * bytes;
    struct buffer incoming = blocks_range(exchange->recv, 0, direct->size);
    struct buffer outgoing =
        blocks_are_in_place(exchange->send) ? incoming : blocks_range(exchange->send, 0, direct->size);
    char *payload = round_open(direct, total, EVERYONE);
    buffer_pack(&outgoing, 0, payload, rank * bytes);
    buffer_pack(&outgoing, (rank + 1) * bytes, payload + rank * bytes, total - rank * bytes);
    round_arrive(direct);
    copy_own_block(direct, exchange);
    round_meet(direct);
    for (int member = 0; member < direct->size && !direct->is_disputed; member++) {
        int64_t place = (rank - (rank > member)) * bytes;
        if (member != rank)
            buffer_unpack(&incoming, member * bytes, round_payload(direct, member) + place, bytes);
    }
    round_close(direct);
    round_wake(direct, EVERYONE, NEWS_CLOSED);
}

NOINLINE FLATTEN void direct_alltoall(struct direct *direct, const struct blocks *send,
                                      const struct blocks *recv)
{
    struct exchange exchange = {send, recv, .is_same_for_all = false};
    if ((direct->size - 1) * direct->terms.bytes <= NOTE_PAYLOAD)
        alltoall_by_notes(direct, &exchange);
    else
        exchange_by_boxes(direct, &exchange, direct->terms.bytes);
}
