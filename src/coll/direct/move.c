/* The direct collectives that only move data. It lies packed on the trays, so any datatypes will do. */
#include "coll/direct/round.h"
#include "datatype/shared.h"

void direct_barrier(struct direct *direct)
{
    round_open(direct, 0, direct->parent);
    round_arrive(direct);
    round_meet(direct);
    round_close_panels(direct);
}

/* With a core each, readers copy one piece out while the root copies the next one in. */
static int64_t bcast_piece(const struct direct *direct, int64_t bytes)
{
    if (direct->is_crowded)
        return direct->tray_bytes;
    return clamp(round_up(bytes / TRAY_COUNT, CACHE_LINE), 8 * KIB, direct->tray_bytes);
}

static void bcast_from_here(struct direct *direct, const struct buffer *data)
{
    int64_t bytes = direct->terms.bytes;
    int64_t piece = bcast_piece(direct, bytes);
    for (int64_t offset = 0; offset < bytes; offset += piece) {
        int64_t length = smaller(piece, bytes - offset);
        buffer_pack_shared(&direct->race, data, offset, round_open(direct, length, EVERYONE), length);
        round_post(direct);
        round_close(direct);
        round_wake(direct, EVERYONE);
    }
}

/* The root hears of no dispute, so its size decides how many rounds there are. */
static void bcast_from_root(struct direct *direct, const struct buffer *data, int root)
{
    int64_t offset = 0;
    int64_t bytes = 0;
    do {
        bytes = round_follow(direct, root);
        int64_t length = smaller(bcast_piece(direct, bytes), bytes - offset);
        if (likely(!direct->is_disputed))
            buffer_unpack_shared(data, offset, round_payload(direct, root, direct->round, length), length);
        else if (direct->dispute.first.tag != direct->dispute.second.tag)
            length = bytes; /* the root is in another call, whose rounds cannot be followed */
        round_close(direct);
        round_wake(direct, root);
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

/* Members start with different neighbours, so that they do not all read from one cache at once. */
static int next_member(const struct direct *direct, int member)
{
    return member + 1 == direct->size ? 0 : member + 1;
}

static void copy_own_block(struct buffer to, struct buffer from)
{
    buffer_copy(&to, &from, buffer_bytes(&from));
}

void direct_allgather(struct direct *direct, const struct blocks *send, const struct blocks *recv)
{
    int rank = direct->rank;
    int64_t bytes = direct->terms.bytes;
    struct buffer all = blocks_range(recv, 0, direct->size);
    struct buffer own = blocks_are_in_place(send) ? blocks_at(recv, rank) : send->first;
    for (int64_t offset = 0; offset < bytes; offset += direct->tray_bytes) {
        int64_t length = smaller(direct->tray_bytes, bytes - offset);
        buffer_pack_shared(&direct->race, &own, offset, round_open(direct, length, EVERYONE), length);
        round_arrive(direct);
        if (offset == 0 && !blocks_are_in_place(send))
            copy_own_block(blocks_at(recv, rank), own);
        round_meet(direct);
        if (unlikely(direct->is_disputed))
            break;
        for (int member = next_member(direct, rank); member != rank; member = next_member(direct, member))
            buffer_unpack_shared(&all, member * bytes + offset,
                                 round_payload(direct, member, direct->round, length), length);
    }
    round_close(direct);
    round_wake(direct, EVERYONE);
}

/* A payload has a piece for each other member, starting with the next one. */
void direct_alltoall(struct direct *direct, const struct blocks *send, const struct blocks *recv)
{
    int rank = direct->rank;
    int others = direct->size - 1;
    int64_t bytes = direct->terms.bytes;
    int64_t piece = bytes * others <= direct->tray_bytes ? bytes : direct->tray_bytes / others & -CACHE_LINE;
    struct buffer incoming = blocks_range(recv, 0, direct->size);
    struct buffer outgoing = blocks_are_in_place(send) ? incoming : blocks_range(send, 0, direct->size);
    for (int64_t offset = 0; offset < bytes; offset += piece) {
        int64_t length = smaller(piece, bytes - offset);
        char *payload = round_open(direct, others * length, EVERYONE);
        for (int i = 0, member = next_member(direct, rank); i < others;
             i++, member = next_member(direct, member))
            buffer_pack_shared(&direct->race, &outgoing, member * bytes + offset, payload + i * length,
                               length);
        round_arrive(direct);
        if (offset == 0 && !blocks_are_in_place(send))
            copy_own_block(blocks_at(recv, rank), blocks_at(send, rank));
        round_meet(direct);
        if (unlikely(direct->is_disputed))
            break;
        for (int i = others - 1, member = next_member(direct, rank); i >= 0;
             i--, member = next_member(direct, member)) {
            const char *theirs = round_payload(direct, member, direct->round, others * length);
            buffer_unpack_shared(&incoming, member * bytes + offset, theirs + i * length, length);
        }
    }
    round_close(direct);
    round_wake(direct, EVERYONE);
}
