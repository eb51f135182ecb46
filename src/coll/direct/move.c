/* The direct collectives that only move data. It lies packed on the trays, so any datatypes will do. */
#include "coll/direct/boxes.h"
#include "coll/direct/round.h"
#include "datatype/shared.h"

void direct_barrier(struct direct *direct)
{
    round_open(direct, 0, direct->parent);
    round_arrive(direct);
    round_meet(direct);
    round_close_panels(direct);
}

static void bcast_from_here(struct direct *direct, const struct buffer *data)
{
    int64_t bytes = direct->terms.bytes;
    int64_t piece = round_piece_bytes(direct, bytes);
    int64_t offset = 0;
    do {
        int64_t length = smaller(piece, bytes - offset);
        buffer_pack_shared(&direct->race, data, offset, round_open(direct, length, EVERYONE), length);
        round_post(direct);
        round_close(direct);
        round_wake(direct, EVERYONE, NEWS_POSTED);
        offset += length;
    } while (offset < bytes && !direct->failure);
}

/* The root hears of no dispute, so its size decides how many rounds there are. */
static void bcast_from_root(struct direct *direct, const struct buffer *data, int root)
{
    int64_t offset = 0;
    int64_t bytes = 0;
    do {
        bytes = round_follow(direct, root);
        int64_t length = smaller(round_piece_bytes(direct, bytes), bytes - offset);
        if (likely(!direct->is_disputed))
            buffer_unpack_shared(data, offset, round_payload(direct, root, length), length);
        else if (direct->dispute.first.tag != direct->dispute.second.tag)
            length = bytes; /* the root is in another call, whose rounds cannot be followed */
        round_close(direct);
        round_wake(direct, root, NEWS_CLOSED);
        offset += length;
    } while (offset < bytes);
}

void direct_bcast(struct direct *direct, const struct buffer *data, int root)
{
    if (direct->rank == root)
        bcast_from_here(direct, data);
    else
        bcast_from_root(direct, data, root);
}

static void copy_own_block(const struct direct *direct, const struct blocks *send, const struct blocks *recv,
                           int index)
{
    if (blocks_are_in_place(send))
        return;
    struct buffer to = blocks_at(recv, direct->rank);
    struct buffer from = blocks_at(send, index);
    buffer_copy(&to, &from, direct->terms.bytes);
}

/* A block for each member, as two streams of packed bytes. */
struct exchange {
    struct buffer outgoing, incoming;
    int64_t bytes;  /* in a block */
    int64_t stride; /* between outgoing blocks: 0 if everyone gets the same */
};

/* Takes the piece before `offset` out of a member's box, and puts the piece from `offset` on in. */
static void refill_box(const struct direct *direct, const struct exchange *exchange, int member,
                       int64_t offset)
{
    char *box = box_with(direct, member);
    int64_t earlier = offset - direct->box_bytes;
    int64_t arrived = offset == 0 ? 0 : smaller(direct->box_bytes, exchange->bytes - earlier);
    int64_t leaving = smaller(direct->box_bytes, exchange->bytes - offset);
    for (int64_t at = 0; at < larger(arrived, leaving); at += STRIP_BYTES) {
        if (at < arrived)
            buffer_unpack_shared(&exchange->incoming, member * exchange->bytes + earlier + at, box + at,
                                 smaller(STRIP_BYTES, arrived - at));
        if (at < leaving)
            buffer_pack(&exchange->outgoing, member * exchange->stride + offset + at, box + at,
                        smaller(STRIP_BYTES, leaving - at));
    }
}

static void exchange_by_boxes(struct direct *direct, const struct exchange *exchange,
                              const struct blocks *send, const struct blocks *recv)
{
    int rank = direct->rank;
    for (int64_t offset = 0;; offset += direct->box_bytes) {
        for (int member = round_next(direct, rank); member != rank; member = round_next(direct, member))
            refill_box(direct, exchange, member, offset);
        if (offset >= exchange->bytes)
            return;
        boxes_give(direct);
        if (offset == 0)
            copy_own_block(direct, send, recv, exchange->stride ? rank : 0);
        if (!boxes_take(direct))
            return;
    }
}

void direct_allgather(struct direct *direct, const struct blocks *send, const struct blocks *recv)
{
    int rank = direct->rank;
    int64_t bytes = direct->terms.bytes;
    struct buffer all = blocks_range(recv, 0, direct->size);
    struct buffer own = blocks_are_in_place(send) ? blocks_at(recv, rank) : send->first;
    if (direct->size == 2 && bytes > NOTE_PAYLOAD) {
        exchange_by_boxes(direct, &(struct exchange){own, all, bytes, 0}, send, recv);
        return;
    }
    for (int64_t offset = 0; offset < bytes; offset += TRAY_BYTES) {
        int64_t length = smaller(TRAY_BYTES, bytes - offset);
        buffer_pack_shared(&direct->race, &own, offset, round_open(direct, length, EVERYONE), length);
        round_arrive(direct);
        if (offset == 0)
            copy_own_block(direct, send, recv, 0);
        round_meet(direct);
        if (unlikely(direct->is_disputed))
            break;
        for (int member = round_next(direct, rank); member != rank; member = round_next(direct, member))
            buffer_unpack_shared(&all, member * bytes + offset, round_payload(direct, member, length),
                                 length);
    }
    round_close(direct);
    round_wake(direct, EVERYONE, NEWS_CLOSED);
}

/* A note has a block for each other member, in rank order. */
static void exchange_by_notes(struct direct *direct, const struct exchange *exchange,
                              const struct blocks *send, const struct blocks *recv)
{
    int rank = direct->rank;
    int64_t bytes = exchange->bytes;
    int64_t total = (direct->size - 1) * bytes;
    char *payload = round_open(direct, total, EVERYONE);
    buffer_pack(&exchange->outgoing, 0, payload, rank * bytes);
    buffer_pack(&exchange->outgoing, (rank + 1) * bytes, payload + rank * bytes, total - rank * bytes);
    round_arrive(direct);
    copy_own_block(direct, send, recv, rank);
    round_meet(direct);
    for (int member = 0; member < direct->size && !direct->is_disputed; member++) {
        const char *block = round_payload(direct, member, total) + (rank - (rank > member)) * bytes;
        if (member != rank)
            buffer_unpack(&exchange->incoming, member * bytes, block, bytes);
    }
    round_close(direct);
    round_wake(direct, EVERYONE, NEWS_CLOSED);
}

void direct_alltoall(struct direct *direct, const struct blocks *send, const struct blocks *recv)
{
    int64_t bytes = direct->terms.bytes;
    struct buffer incoming = blocks_range(recv, 0, direct->size);
    struct buffer outgoing = blocks_are_in_place(send) ? incoming : blocks_range(send, 0, direct->size);
    struct exchange exchange = {outgoing, incoming, bytes, bytes};
    if ((direct->size - 1) * bytes <= NOTE_PAYLOAD)
        exchange_by_notes(direct, &exchange, send, recv);
    else
        exchange_by_boxes(direct, &exchange, send, recv);
}
