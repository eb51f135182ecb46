/* Direct gathers and scatters.
 *
 * Only the root need know all sizes, so a call is one round whatever they are. A note states the size of its
 * blocks. Short ones are its payload, and a long one follows as a message.
 */
#include <string.h>

#include "coll/direct/round.h"
#include "coll/mismatch.h"
#include "datatype/shared.h"
#include "msg/msg.h"
#include "msg/progress.h"

enum {
    UNEVEN = -2, /* for a size: the payload begins with the size of each member's block */
    NOTES_AHEAD = 8,
};

/* One member's part in a call. */
struct shipment {
    struct direct *direct;
    int64_t limit; /* of a short block */
    bool has_transfers;
    struct error *error;
};

static NOINLINE void start_send(struct shipment *shipment, int member, const struct buffer *block)
{
    struct direct *direct = shipment->direct;
    struct participant *other = &direct->members[member];
    if (direct->failure || msg_try_send(direct->team, other->rank_in_team, direct->terms.tag, block))
        return;
    other->transfer = msg_isend(direct->team, other->rank_in_team, direct->terms.tag, block, SEND_STANDARD);
    shipment->has_transfers = true;
}

static NOINLINE void start_receive(struct shipment *shipment, int member, const struct buffer *block)
{
    struct direct *direct = shipment->direct;
    struct participant *other = &direct->members[member];
    other->transfer = msg_irecv(direct->team, other->rank_in_team, direct->terms.tag, block);
    shipment->has_transfers = true;
}

static COLD void cancel_receive(const struct shipment *shipment, int member)
{
    struct request *receive = shipment->direct->members[member].transfer;
    if (receive && !receive->is_complete)
        receive->type->cancel(receive);
}

struct finishing {
    struct condition condition;
    const struct direct *direct;
    struct request *transfer;
};

static void describe_finishing(struct condition *condition, struct wait *wait)
{
    const struct finishing *finishing = CONTAINER_OF(condition, struct finishing, condition);
    round_describe(finishing->direct, wait);
    finishing->transfer->type->describe(finishing->transfer, wait);
}

static NOINLINE void finish_transfers(struct shipment *shipment)
{
    struct direct *direct = shipment->direct;
    for (int member = 0; member < direct->size; member++) {
        struct request *transfer = direct->members[member].transfer;
        if (!transfer)
            continue;
        struct finishing finishing = {
            {.flag = &transfer->is_complete, .describe = describe_finishing}, direct, transfer};
        progress_wait(&finishing.condition);
        shipment->error = error_first(shipment->error, request_finish(transfer, NULL));
        direct->members[member].transfer = NULL;
    }
}

static struct error *finish(struct shipment *shipment)
{
    if (shipment->has_transfers)
        finish_transfers(shipment);
    return shipment->error;
}

/* Comes before the note is awaited, so that a message finds its receive. */
static void expect_block(struct shipment *shipment, int member, const struct buffer *block)
{
    if (buffer_bytes(block) > shipment->limit)
        start_receive(shipment, member, block);
}

/* Neither side may be left waiting for the other, so the sender's size decides whether there is a message. */
static COLD void refuse_block(struct shipment *shipment, int member, int64_t sent, int64_t expected)
{
    const struct direct *direct = shipment->direct;
    struct buffer nothing = buffer_of_bytes(NULL, 0);
    if (sent <= shipment->limit)
        cancel_receive(shipment, member);
    else if (expected <= shipment->limit)
        start_receive(shipment, member, &nothing);
    struct error *error = mismatch_of_sizes(direct->terms.tag, direct->members[member].rank_in_team, sent,
                                            direct->members[direct->rank].rank_in_team, expected);
    shipment->error = error_first(shipment->error, error);
}

static void take_block(struct shipment *shipment, int member, const struct buffer *block, const char *packed,
                       int64_t sent)
{
    if (unlikely(sent != buffer_bytes(block)))
        refuse_block(shipment, member, sent, buffer_bytes(block));
    else if (sent <= shipment->limit)
        buffer_unpack_shared(block, 0, packed, sent);
}

static void copy_own_block(struct shipment *shipment, struct buffer to, struct buffer from)
{
    if (likely(buffer_bytes(&from) == buffer_bytes(&to)))
        buffer_copy(&to, &from, buffer_bytes(&to));
    else
        shipment->error =
            error_first(shipment->error, mismatch_with_self(buffer_bytes(&from), buffer_bytes(&to)));
}

static void gather_to_root(struct shipment *shipment, const struct buffer *own, int root)
{
    struct direct *direct = shipment->direct;
    direct->terms.bytes = buffer_bytes(own);
    bool is_short = direct->terms.bytes <= shipment->limit;
    int64_t length = is_short ? direct->terms.bytes : 0;
    buffer_pack(own, 0, round_open(direct, length, root), length);
    round_hand_over(direct, root, false);
    if (is_short)
        round_ready_tray(direct, length);
    else
        start_send(shipment, root, own);
}

static void gather_here(struct shipment *shipment, const struct blocks *own, const struct blocks *all)
{
    struct direct *direct = shipment->direct;
    int rank = direct->rank;
    direct->terms.bytes = ANY_SIZE;
    round_announce(direct);
    for (int member = round_next(direct, rank); member != rank; member = round_next(direct, member)) {
        struct buffer block = blocks_at(all, member);
        expect_block(shipment, member, &block);
    }
    if (!blocks_are_in_place(own))
        copy_own_block(shipment, blocks_at(all, rank), own->first);
    for (int member = 0; member < direct->size; member++) {
        if (member + NOTES_AHEAD < direct->size)
            cpu_prefetch(round_note(direct, member + NOTES_AHEAD));
        if (member == rank)
            continue;
        struct buffer block = blocks_at(all, member);
        round_await(direct, &member, 1);
        if (round_agrees(direct, member))
            take_block(shipment, member, &block, round_payload(direct, member),
                       round_note(direct, member)->bytes);
        else
            cancel_receive(shipment, member);
    }
    round_close(direct);
    round_wake(direct, EVERYONE, NEWS_CLOSED);
}

NOINLINE FLATTEN struct error *direct_gather(struct direct *direct, const struct blocks *own,
                                             const struct blocks *all, int root)
{
    struct shipment shipment = {direct, .limit = READY_BYTES};
    if (direct->rank == root)
        gather_here(&shipment, own, all);
    else
        gather_to_root(&shipment, &own->first, root);
    return finish(&shipment);
}

/* In a scatter, the root's payload has the other members' short blocks, in rank order. */
static int64_t room_for(const struct shipment *shipment, int64_t bytes)
{
    return bytes <= shipment->limit ? bytes : 0;
}

static int64_t table_bytes(const struct direct *direct)
{
    return direct->size * (int64_t)sizeof(int64_t);
}

/* Sets the size in the terms, and returns that of the payload. */
static int64_t state_sizes(const struct shipment *shipment, const struct blocks *all)
{
    struct direct *direct = shipment->direct;
    int rank = direct->rank;
    int64_t length = 0;
    direct->terms.bytes = blocks_bytes_at(all, round_next(direct, rank));
    for (int member = round_next(direct, rank); member != rank; member = round_next(direct, member)) {
        int64_t bytes = blocks_bytes_at(all, member);
        length += room_for(shipment, bytes);
        if (bytes != direct->terms.bytes)
            direct->terms.bytes = UNEVEN;
    }
    return direct->terms.bytes == UNEVEN ? table_bytes(direct) + length : length;
}

static void scatter_from_here(struct shipment *shipment, const struct blocks *all, const struct blocks *own)
{
    struct direct *direct = shipment->direct;
    int rank = direct->rank;
    int64_t length = state_sizes(shipment, all);
    char *payload = round_open(direct, length, EVERYONE);
    bool has_table = direct->terms.bytes == UNEVEN;
    char *next = has_table ? payload + table_bytes(direct) : payload;
    for (int member = 0; member < direct->size; member++) {
        struct buffer block = blocks_at(all, member);
        int64_t bytes = member == rank ? 0 : buffer_bytes(&block);
        if (has_table)
            memcpy(payload + member * sizeof bytes, &bytes, sizeof bytes);
        buffer_pack(&block, 0, next, room_for(shipment, bytes));
        next += room_for(shipment, bytes);
    }
    round_hand_over(direct, EVERYONE, false);
    for (int member = round_next(direct, rank); member != rank; member = round_next(direct, member)) {
        struct buffer block = blocks_at(all, member);
        if (buffer_bytes(&block) > shipment->limit)
            start_send(shipment, member, &block);
    }
    if (!blocks_are_in_place(own))
        copy_own_block(shipment, own->first, blocks_at(all, rank));
    round_ready_tray(direct, length);
}

static void take_scattered_block(struct shipment *shipment, const struct buffer *own, int root)
{
    const struct direct *direct = shipment->direct;
    const char *payload = round_payload(direct, root);
    int64_t bytes = round_note(direct, root)->bytes;
    if (bytes != UNEVEN) {
        int blocks_before = direct->rank - (direct->rank > root);
        take_block(shipment, root, own, payload + blocks_before * room_for(shipment, bytes), bytes);
        return;
    }
    const char *packed = payload + table_bytes(direct);
    bytes = 0;
    for (int member = 0; member <= direct->rank; member++) {
        packed += room_for(shipment, bytes);
        memcpy(&bytes, payload + member * sizeof bytes, sizeof bytes);
    }
    take_block(shipment, root, own, packed, bytes);
}

static void scatter_from_root(struct shipment *shipment, const struct buffer *own, int root)
{
    struct direct *direct = shipment->direct;
    direct->terms.bytes = ANY_SIZE;
    expect_block(shipment, root, own);
    round_follow(direct, root);
    if (round_agrees(direct, root))
        take_scattered_block(shipment, own, root);
    else
        cancel_receive(shipment, root);
    round_take_over(direct, root);
}

NOINLINE FLATTEN struct error *direct_scatter(struct direct *direct, const struct blocks *all,
                                              const struct blocks *own, int root)
{
    int64_t share_of_tray = TRAY_BYTES / direct->size - (int64_t)sizeof(int64_t);
    struct shipment shipment = {direct, .limit = smaller(READY_BYTES, share_of_tray)};
    if (direct->rank == root)
        scatter_from_here(&shipment, all, own);
    else
        scatter_from_root(&shipment, &own->first, root);
    return finish(&shipment);
}
