/* Broadcasts, gathers, scatters and all-to-alls put every value in its place and touch nothing else, whatever
 * layout each rank uses. See support/trials.h for the arguments.
 *
 * Run: -n 9
 * Run: -n 2 -- whole
 * Run: -n 67 HWLOC_SYNTHETIC=pu:2 -- whole
 * Run: -n 19 HWLOC_SYNTHETIC=pu:128 -- whole
 * Run: -n 5 KEEL_UNEXPECTED_BYTES=16K -- exhausted
 * Run: -n 3 -- threads
 * Run: -n 3 -- large
 */
#include "support/trials.h"

enum kind {
    BCAST,
    GATHER,
    GATHERV,
    SCATTER,
    SCATTERV,
    ALLGATHER,
    ALLGATHERV,
    ALLTOALL,
    ALLTOALLV,
    ALLTOALLW,
    KINDS
};

/* A rank's arguments for sending, or for receiving. */
struct side {
    struct values values;
    void *base;
    MPI_Datatype type;
    int starts[MOST_RANKS]; /* in values; the others are as MPI wants them */
    int counts[MOST_RANKS], displacements[MOST_RANKS];
    MPI_Datatype types[MOST_RANKS];
};

struct move {
    struct trial *trial;
    enum kind kind;
    int number;
    uint64_t seed;
    int scale, grain; /* every block is a multiple of `grain` values long */
    bool is_in_place;
    struct root root;
    struct side send, recv;
};

static bool is_irregular(enum kind kind)
{
    return kind == GATHERV || kind == SCATTERV || kind == ALLGATHERV || kind >= ALLTOALLV;
}

static bool is_same_for_all(enum kind kind)
{
    return kind == BCAST || kind == ALLGATHER || kind == ALLGATHERV;
}

/* The block that goes between this rank and a target, in one direction. */
struct block {
    int length;
    uint64_t first_value;
};

static struct block block_between(const struct move *move, int target, bool is_outgoing)
{
    const struct trial *trial = move->trial;
    int here = trial->side * MOST_RANKS + trial->rank;
    int there = (trial->is_inter && !trial->side) * MOST_RANKS + target;
    int from = is_outgoing ? here : there;
    int to = is_outgoing ? there : here;
    if (is_same_for_all(move->kind))
        to = 0;
    struct block block = {move->scale, trial_hash(move->seed, from, to)};
    /* In place, two ranks swap blocks of one length. */
    uint64_t luck = move->is_in_place ? trial_hash(move->seed, from + to, from * to) : block.first_value;
    if (is_irregular(move->kind))
        block.length = luck % 5 == 0 ? 0 : move->scale - (int)(luck / 5 % (move->scale / 2 + 1));
    block.length *= move->grain;
    return block;
}

/* Makes room for the blocks of targets `first` to `end` - 1. Irregular ones lie apart, in reverse order. */
static void lay_out(struct move *move, struct side *side, int first, int end)
{
    int kinds = move->grain == 2 ? LAYOUT_KINDS : LAYOUT_PAIRS;
    const struct layout *layout = &layouts[random_below(&move->trial->own, kinds)];
    bool is_scattered = is_irregular(move->kind) && end - first > 1;
    int total = 0;
    for (int i = 0; i < end - first; i++) {
        int place = is_scattered ? end - first - 1 - i : i;
        int length = block_between(move, first + place, side == &move->send).length;
        side->starts[first + place] = total;
        side->counts[place] = length / layout->values_per_element;
        side->displacements[place] = total / layout->values_per_element;
        total += length + (is_scattered ? move->grain : 0);
    }
    side->values = values_make(layout, total);
    side->base = side->values.base;
    side->type = layout->type;
}

static void put_outgoing(const struct move *move, const struct side *side, int target)
{
    struct block block = block_between(move, target, true);
    for (int i = 0; i < block.length; i++)
        values_set(&side->values, side->starts[target] + i, block.first_value + i);
}

static void prepare_send(struct move *move, int first, int end)
{
    lay_out(move, &move->send, first, end);
    for (int target = first; target < end; target++)
        put_outgoing(move, &move->send, target);
}

/* In place, the blocks for targets `own` to `own_end` - 1 start out in the receive buffer. */
static void prepare_recv(struct move *move, int first, int end, int own, int own_end)
{
    lay_out(move, &move->recv, first, end);
    for (int target = own; target < own_end; target++)
        put_outgoing(move, &move->recv, target);
    for (int target = first; target < end; target++) {
        struct block block = block_between(move, target, false);
        for (int i = 0; i < block.length; i++)
            values_expect(&move->recv.values, move->recv.starts[target] + i, block.first_value + i);
    }
}

static void start_bcast(struct move *move)
{
    int root = move->root.rank;
    struct side *side = move->root.is_here ? &move->send : &move->recv;
    if (move->root.is_here)
        prepare_send(move, 0, 1);
    else if (move->root.has_block)
        prepare_recv(move, root, root + 1, 0, 0);
    CALL(move->trial, Bcast, Ibcast, side->base, side->counts[0], side->type, move->root.argument);
}

/* With or without a root. */
static void prepare_gather(struct move *move, int dest, bool sends, bool receives)
{
    int rank = move->trial->rank;
    bool is_in_place = move->is_in_place && receives;
    if (is_in_place)
        move->send.base = MPI_IN_PLACE;
    else if (sends)
        prepare_send(move, dest, dest + 1);
    if (receives)
        prepare_recv(move, 0, move->trial->targets, rank, rank + is_in_place);
}

static void start_gather(struct move *move, const struct side *send, const struct side *recv)
{
    prepare_gather(move, move->root.rank, move->root.has_block, move->root.is_here);
    if (move->kind == GATHER)
        CALL(move->trial, Gather, Igather, send->base, send->counts[0], send->type, recv->base,
             recv->counts[0], recv->type, move->root.argument);
    else
        CALL(move->trial, Gatherv, Igatherv, send->base, send->counts[0], send->type, recv->base,
             recv->counts, recv->displacements, recv->type, move->root.argument);
}

static void start_allgather(struct move *move, const struct side *send, const struct side *recv)
{
    prepare_gather(move, 0, true, true);
    if (move->kind == ALLGATHER)
        CALL(move->trial, Allgather, Iallgather, send->base, send->counts[0], send->type, recv->base,
             recv->counts[0], recv->type);
    else
        CALL(move->trial, Allgatherv, Iallgatherv, send->base, send->counts[0], send->type, recv->base,
             recv->counts, recv->displacements, recv->type);
}

static void start_scatter(struct move *move, const struct side *send, const struct side *recv)
{
    if (move->root.is_here)
        prepare_send(move, 0, move->trial->targets);
    if (move->root.is_here && move->is_in_place)
        move->recv.base = MPI_IN_PLACE;
    else if (move->root.has_block)
        prepare_recv(move, move->root.rank, move->root.rank + 1, 0, 0);
    if (move->kind == SCATTER)
        CALL(move->trial, Scatter, Iscatter, send->base, send->counts[0], send->type, recv->base,
             recv->counts[0], recv->type, move->root.argument);
    else
        CALL(move->trial, Scatterv, Iscatterv, send->base, send->counts, send->displacements, send->type,
             recv->base, recv->counts[0], recv->type, move->root.argument);
}

/* Each block becomes one element of a type of its own, displaced in bytes. */
static void give_blocks_types(struct side *side, int targets)
{
    for (int i = 0; side->values.layout && i < targets; i++) {
        MPI_Type_contiguous(side->counts[i], side->type, &side->types[i]);
        MPI_Type_commit(&side->types[i]);
        side->counts[i] = 1;
        side->displacements[i] = side->starts[i] * side->values.layout->stride * (int)sizeof(uint64_t);
    }
}

static void free_block_types(struct side *side, int targets)
{
    for (int i = 0; side->values.layout && i < targets; i++)
        MPI_Type_free(&side->types[i]);
}

static void start_alltoall(struct move *move, struct side *send, struct side *recv)
{
    int targets = move->trial->targets;
    if (move->is_in_place)
        send->base = MPI_IN_PLACE;
    else
        prepare_send(move, 0, targets);
    prepare_recv(move, 0, targets, 0, move->is_in_place ? targets : 0);
    if (move->kind == ALLTOALL) {
        CALL(move->trial, Alltoall, Ialltoall, send->base, send->counts[0], send->type, recv->base,
             recv->counts[0], recv->type);
    } else if (move->kind == ALLTOALLV) {
        CALL(move->trial, Alltoallv, Ialltoallv, send->base, send->counts, send->displacements, send->type,
             recv->base, recv->counts, recv->displacements, recv->type);
    } else {
        give_blocks_types(send, targets);
        give_blocks_types(recv, targets);
        CALL(move->trial, Alltoallw, Ialltoallw, send->base, send->counts, send->displacements, send->types,
             recv->base, recv->counts, recv->displacements, recv->types);
        free_block_types(send, targets); /* while a nonblocking call still needs them */
        free_block_types(recv, targets);
    }
}

/* Arguments that do not count at a rank stay zero, which is no valid datatype. */
static void *trial_start(struct trial *trial)
{
    struct move *move = allocate_zeroed(sizeof *move);
    move->trial = trial;
    move->number = trial->number;
    move->kind = trial->is_large ? trial->number % KINDS : random_below(&trial->shared, KINDS);
    move->seed = random_next(&trial->shared);
    move->scale = trial_scale(trial);
    move->grain = trial->is_large ? 1 : random_between(&trial->shared, 1, 2);
    move->is_in_place = trial_in_place(trial, KINDS);
    move->root = trial_root(trial);
    if (move->kind == BCAST)
        start_bcast(move);
    else if (move->kind <= GATHERV)
        start_gather(move, &move->send, &move->recv);
    else if (move->kind <= SCATTERV)
        start_scatter(move, &move->send, &move->recv);
    else if (move->kind <= ALLGATHERV)
        start_allgather(move, &move->send, &move->recv);
    else
        start_alltoall(move, &move->send, &move->recv);
    return move;
}

static void trial_check(void *started)
{
    struct move *move = started;
    bool is_input_intact = !move->send.values.memory || values_are_as_expected(&move->send.values);
    bool is_output_right = !move->recv.values.memory || values_are_as_expected(&move->recv.values);
    if (!is_input_intact || !is_output_right)
        fprintf(stderr, "trial %d at rank %d of %d: kind %d, scale %d, in place %d, between groups %d\n",
                move->number, move->trial->rank, move->trial->size, move->kind, move->scale,
                move->is_in_place, move->trial->is_inter);
    CHECK(is_input_intact);
    CHECK(is_output_right);
    free(move);
}

int main(int argc, char **argv)
{
    trials_in_setting(trials_begin(argc, argv), KINDS, 1 << 14);
    MPI_Finalize();
    return 0;
}
