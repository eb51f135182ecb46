#include "coll/algorithms/build.h"
#include "coll/algorithms/choice.h"

/* Everyone works outward by distance, so the nearest transfer that is unfinished has been started at both
 * ends, however narrow the window. Empty blocks are not sent: a sparse exchange contacts few members. */
static void alltoall_pairwise(const struct view *view, const struct blocks *send, const struct blocks *recv)
{
    for (int distance = 1; distance < view->size; distance++) {
        int dest = member_after(view->rank, distance, view->size);
        int source = member_after(view->rank, -distance, view->size);
        if (blocks_bytes_at(send, dest) > 0)
            step_send(view, dest, blocks_at(send, dest));
        if (blocks_bytes_at(recv, source) > 0)
            step_receive(view, source, blocks_at(recv, source));
    }
    step_copy(view, blocks_at(recv, view->rank), blocks_at(send, view->rank));
    step_wait(view);
}

/* `stage` has room for two pieces. */
static void swap_block(const struct view *view, int partner, struct buffer block, void *stage, int64_t piece)
{
    int64_t bytes = buffer_bytes(&block);
    for (int64_t offset = 0; offset < bytes; offset += piece) {
        struct buffer outgoing = buffer_of_bytes(stage, smaller(piece, bytes - offset));
        struct buffer incoming = elements_at(stage, piece, outgoing.count, datatype_byte);
        step_pack(view, block, offset, outgoing);
        step_send(view, partner, outgoing);
        step_receive(view, partner, incoming);
        step_wait(view);
        step_unpack(view, block, offset, incoming);
    }
}

/* In each round, the members whose ranks add up to its number swap their blocks. */
static void alltoall_in_place(const struct view *view, const struct blocks *all)
{
    int64_t largest = 0;
    for (int member = 0; member < view->size; member++)
        largest = larger(largest, blocks_bytes_at(all, member));
    int64_t piece = smaller(largest, SEGMENT_BYTES);
    void *stage = schedule_scratch(view->schedule, 2 * piece);
    for (int round = 0; round < view->size; round++) {
        int partner = member_after(round, -view->rank, view->size);
        if (partner != view->rank)
            swap_block(view, partner, blocks_at(all, partner), stage, piece);
    }
}

/* If scratch was refused it is NULL, and the steps must still be laid out, to tell the others. */
static char *further(char *scratch, int64_t bytes)
{
    return (char *)((uintptr_t)scratch + (uintptr_t)bytes);
}

/* The packed blocks that a member holds for the time being. Block i has i places to travel in all, and
 * travels in one hop for each digit of i. */
struct transit {
    char *held, *outgoing, *incoming;
    int64_t block_bytes, radix;
};

/* The blocks that make the same hop: some equally spaced runs, and a shorter one. Sizes are in bytes. */
struct convoy {
    char *start;
    int64_t run, spacing, whole_runs;
    struct buffer rest;
    int64_t bytes;
};

/* Those whose digit of this weight is `distance` / `weight`. */
static struct convoy convoy_for(const struct view *view, const struct transit *transit, int64_t weight,
                                int64_t distance)
{
    int64_t block = transit->block_bytes;
    int64_t period = weight * transit->radix;
    int64_t whole_runs = (view->size - distance + period - weight) / period;
    int64_t rest_start = distance + whole_runs * period;
    int64_t rest = larger(0, view->size - rest_start);
    return (struct convoy){
        .start = further(transit->held, distance * block),
        .run = weight * block,
        .spacing = period * block,
        .whole_runs = whole_runs,
        .rest = elements_at(transit->held, rest_start * block, rest * block, datatype_byte),
        .bytes = (whole_runs * weight + rest) * block,
    };
}

static void pack_convoy(const struct view *view, const struct convoy *convoy, char *packed)
{
    step_stride(view, buffer_of_bytes(packed, convoy->run),
                (struct strides){convoy->start, convoy->whole_runs, convoy->spacing, convoy->run});
    step_copy(view, buffer_of_bytes(further(packed, convoy->whole_runs * convoy->run), convoy->rest.count),
              convoy->rest);
}

static void unpack_convoy(const struct view *view, const struct convoy *convoy, char *packed)
{
    step_stride(view, buffer_of_bytes(convoy->start, convoy->run),
                (struct strides){packed, convoy->whole_runs, convoy->run, convoy->spacing});
    step_copy(view, convoy->rest,
              buffer_of_bytes(further(packed, convoy->whole_runs * convoy->run), convoy->rest.count));
}

/* Sends on the blocks whose digit of this weight is not 0, and puts those that arrive in their places. */
static void move_blocks_on(const struct view *view, const struct transit *transit, int64_t weight)
{
    int64_t end = smaller(weight * transit->radix, view->size);
    int64_t offset = 0;
    for (int64_t distance = weight; distance < end; distance += weight) {
        struct convoy convoy = convoy_for(view, transit, weight, distance);
        pack_convoy(view, &convoy, further(transit->outgoing, offset));
        step_send(view, member_after(view->rank, distance, view->size),
                  buffer_of_bytes(further(transit->outgoing, offset), convoy.bytes));
        step_receive(view, member_after(view->rank, -distance, view->size),
                     buffer_of_bytes(further(transit->incoming, offset), convoy.bytes));
        offset += convoy.bytes;
    }
    step_wait(view);
    offset = 0;
    for (int64_t distance = weight; distance < end; distance += weight) {
        struct convoy convoy = convoy_for(view, transit, weight, distance);
        unpack_convoy(view, &convoy, further(transit->incoming, offset));
        offset += convoy.bytes;
    }
}

/* Bruck's algorithm. A larger radix takes more messages and moves fewer bytes. */
static void alltoall_by_digits(const struct view *view, const struct blocks *send, const struct blocks *recv,
                               int64_t radix)
{
    int rank = view->rank;
    int size = view->size;
    int64_t block = buffer_bytes(&send->first);
    int64_t bytes = size * block;
    char *memory = schedule_scratch(view->schedule, 3 * bytes);
    char *spare = further(memory, bytes);
    struct transit transit = {memory, spare, further(spare, bytes), block, radix};
    struct blocks held = {.first = buffer_of_bytes(memory, block)};

    step_copy(view, blocks_range(&held, 0, size - rank), blocks_range(send, rank, size));
    step_copy(view, blocks_range(&held, size - rank, size), blocks_range(send, 0, rank));
    for (int64_t weight = 1; weight < size; weight *= radix)
        move_blocks_on(view, &transit, weight);

    /* Block i has come from i places back, so reversed they are in rank order, from the next member on. */
    struct blocks reversed = {.first = buffer_of_bytes(spare, block)};
    step_stride(view, reversed.first, (struct strides){further(spare, -block), size, -block, block});
    step_copy(view, blocks_range(recv, rank + 1, size), blocks_range(&reversed, 0, size - rank - 1));
    step_copy(view, blocks_range(recv, 0, rank + 1), blocks_range(&reversed, size - rank - 1, size));
}

void build_alltoall(const struct view *view, const struct blocks *send, const struct blocks *recv)
{
    bool is_in_place = blocks_are_in_place(send);
    int64_t radix =
        blocks_are_regular(recv) ? choose_alltoall_radix(view, buffer_bytes(&recv->first)) : view->size;
    if (radix < view->size)
        alltoall_by_digits(view, is_in_place ? recv : send, recv, radix);
    else if (is_in_place)
        alltoall_in_place(view, recv);
    else
        alltoall_pairwise(view, send, recv);
}
