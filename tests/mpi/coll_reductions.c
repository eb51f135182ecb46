/* Reductions and scans equal a plain loop over the ranks, also for an operation that does not commute and
 * with a different layout on each rank. See support/trials.h for the arguments.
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

enum kind { REDUCE, ALLREDUCE, REDUCE_SCATTER, REDUCE_SCATTER_BLOCK, SCAN, EXSCAN, KINDS };

struct reduction {
    struct trial *trial;
    enum kind kind;
    int number;
    uint64_t seed;
    MPI_Op op;
    bool is_in_place;
    int count;              /* of the input */
    int shares[MOST_RANKS]; /* of a reduce-scatter */
    struct values input, output;
};

static MPI_Op composition;

/* A value is the map x -> high * x + low on 32-bit numbers. Composing them is associative, not commutative.
 */
static uint64_t compose(uint64_t left, uint64_t right)
{
    uint32_t factor = (uint32_t)(left >> 32);
    uint32_t high = factor * (uint32_t)(right >> 32);
    uint32_t low = factor * (uint32_t)right + (uint32_t)left;
    return (uint64_t)high << 32 | low;
}

static void compose_elements(void *in, void *inout, int *count, MPI_Datatype *type)
{
    const struct layout *layout = layouts;
    while (layout->type != *type)
        layout++;
    for (int i = 0; i < *count; i++)
        *layout_at(layout, inout, i) = compose(*layout_at(layout, in, i), *layout_at(layout, inout, i));
}

/* The factor is odd, so that no rank's part dies out in a long composition. */
static uint64_t input_of(uint64_t rank_seed, int index)
{
    return (rank_seed + (uint64_t)index * (rank_seed >> 7)) | 1ULL << 32;
}

/* Expects elements `first` to `first` + `count` - 1 of the reduction over the first `ranks` contributors. */
static void expect(const struct reduction *reduction, int ranks, int first, int count)
{
    uint64_t seeds[MOST_RANKS] = {0};
    for (int rank = 0; rank < ranks; rank++)
        seeds[rank] =
            trial_hash(reduction->seed, reduction->trial->is_inter && !reduction->trial->side, rank);
    for (int i = 0; ranks > 0 && i < count; i++) {
        uint64_t result = input_of(seeds[0], first + i);
        for (int rank = 1; rank < ranks; rank++) {
            uint64_t next = input_of(seeds[rank], first + i);
            result = reduction->op == MPI_SUM ? result + next : compose(result, next);
        }
        values_expect(&reduction->output, i, result);
    }
}

/* Returns the send buffer. */
static const void *prepare(struct reduction *reduction, int output_count)
{
    struct trial *trial = reduction->trial;
    bool is_dense = reduction->op == MPI_SUM;
    const struct layout *layout = &layouts[is_dense ? LAYOUT_DENSE : random_below(&trial->own, LAYOUT_PAIRS)];
    reduction->input = values_make(layout, reduction->is_in_place ? 0 : reduction->count);
    reduction->output = values_make(layout, reduction->is_in_place ? reduction->count : output_count);
    uint64_t seed = trial_hash(reduction->seed, trial->side, trial->rank);
    for (int i = 0; i < reduction->count; i++)
        values_set(reduction->is_in_place ? &reduction->output : &reduction->input, i, input_of(seed, i));
    return reduction->is_in_place ? MPI_IN_PLACE : reduction->input.base;
}

static void start_reduce(struct reduction *reduction)
{
    struct trial *trial = reduction->trial;
    struct root root = trial_root(trial);
    reduction->is_in_place &= root.is_here;
    const void *input = prepare(reduction, root.is_here ? reduction->count : 0);
    if (root.is_here)
        expect(reduction, trial->targets, 0, reduction->count);
    CALL(trial, Reduce, Ireduce, root.has_block ? input : NULL, root.is_here ? reduction->output.base : NULL,
         reduction->count, reduction->output.layout->type, reduction->op, root.argument);
}

static void start_allreduce_or_scan(struct reduction *reduction)
{
    struct trial *trial = reduction->trial;
    int count = reduction->count;
    const void *input = prepare(reduction, count);
    void *output = reduction->output.base;
    MPI_Datatype type = reduction->output.layout->type;
    expect(reduction, reduction->kind == ALLREDUCE ? trial->targets : trial->rank + (reduction->kind == SCAN),
           0, count);
    if (reduction->kind == ALLREDUCE)
        CALL(trial, Allreduce, Iallreduce, input, output, count, type, reduction->op);
    else if (reduction->kind == SCAN)
        CALL(trial, Scan, Iscan, input, output, count, type, reduction->op);
    else
        CALL(trial, Exscan, Iexscan, input, output, count, type, reduction->op);
}

/* Both groups of an intercommunicator share out the same number of elements. Returns where this rank's start.
 */
static int share_out(struct reduction *reduction)
{
    const struct trial *trial = reduction->trial;
    int unit = trial->is_inter ? trial->size * trial->targets : trial->size;
    if (reduction->kind == REDUCE_SCATTER_BLOCK)
        reduction->count = (reduction->count + unit - 1) / unit * unit;
    int left = reduction->count;
    int start = 0;
    for (int rank = 0; rank < trial->size; rank++) {
        int share = left / (trial->size - rank);
        if (reduction->kind == REDUCE_SCATTER && rank + 1 < trial->size)
            share = share * (int)(trial_hash(reduction->seed, -1, rank) % 5) / 2;
        reduction->shares[rank] = share;
        left -= share;
        start += rank < trial->rank ? share : 0;
    }
    return start;
}

static void start_reduce_scatter(struct reduction *reduction)
{
    struct trial *trial = reduction->trial;
    int start = share_out(reduction);
    int share = reduction->shares[trial->rank];
    const void *input = prepare(reduction, share);
    void *output = reduction->output.base;
    MPI_Datatype type = reduction->output.layout->type;
    expect(reduction, trial->targets, start, share);
    if (reduction->kind == REDUCE_SCATTER)
        CALL(trial, Reduce_scatter, Ireduce_scatter, input, output, reduction->shares, type, reduction->op);
    else
        CALL(trial, Reduce_scatter_block, Ireduce_scatter_block, input, output, share, type, reduction->op);
}

static void *trial_start(struct trial *trial)
{
    struct reduction *reduction = allocate_zeroed(sizeof *reduction);
    int kinds = trial->is_inter ? SCAN : KINDS;
    reduction->trial = trial;
    reduction->number = trial->number;
    reduction->kind = trial->is_large ? trial->number % kinds : random_below(&trial->shared, kinds);
    reduction->seed = random_next(&trial->shared);
    reduction->op = random_below(&trial->shared, 2) ? MPI_SUM : composition;
    reduction->is_in_place = trial_in_place(trial, KINDS);
    reduction->count = trial_scale(trial);
    if (reduction->kind == REDUCE)
        start_reduce(reduction);
    else if (reduction->kind == REDUCE_SCATTER || reduction->kind == REDUCE_SCATTER_BLOCK)
        start_reduce_scatter(reduction);
    else
        start_allreduce_or_scan(reduction);
    return reduction;
}

static void trial_check(void *started)
{
    struct reduction *reduction = started;
    const struct trial *trial = reduction->trial;
    bool is_input_intact = values_are_as_expected(&reduction->input);
    bool is_output_right = values_are_as_expected(&reduction->output);
    if (!is_input_intact || !is_output_right)
        fprintf(stderr, "trial %d at rank %d of %d: kind %d, count %d, in place %d, between groups %d\n",
                reduction->number, trial->rank, trial->size, reduction->kind, reduction->count,
                reduction->is_in_place, trial->is_inter);
    CHECK(is_input_intact);
    CHECK(is_output_right);
    free(reduction);
}

int main(int argc, char **argv)
{
    const char *setting = trials_begin(argc, argv);
    MPI_Op_create(compose_elements, false, &composition);
    trials_in_setting(setting, KINDS, 1 << 16);
    MPI_Op_free(&composition);
    MPI_Finalize();
    return 0;
}
