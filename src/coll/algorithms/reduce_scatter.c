#include <stdlib.h>

#include "coll/algorithms/build.h"
#include "coll/algorithms/choice.h"
#include "coll/algorithms/plan.h"

/* Scratch for `count` elements from each member, in as few arrays as will do. */
struct slots {
    struct scratch_row arrays;
    int64_t count;
    int per_array;
};

/* No array is longer than the program's, of `total` elements. */
static struct slots make_slots(const struct view *view, struct datatype *type, int64_t count, int64_t total)
{
    int most_per_array = count == 0 ? view->size : (int)smaller(total / count, view->size);
    int arrays = (view->size + most_per_array - 1) / most_per_array;
    int per_array = (view->size + arrays - 1) / arrays;
    return (struct slots){schedule_scratch_row(view->schedule, count * per_array, type, arrays), count,
                          per_array};
}

/* Every member's contribution to some elements of this member's block. */
struct contributions {
    const struct view *view;
    struct op *op;
    struct slots slots;
    struct buffer own; /* this member's, which stays where it is */
};

static struct buffer slot_of(const struct contributions *contributions, int member)
{
    const struct slots *slots = &contributions->slots;
    uintptr_t array =
        (uintptr_t)slots->arrays.first.base + (uintptr_t)(member / slots->per_array * slots->arrays.spacing);
    return elements_at((void *)array, member % slots->per_array * slots->count, contributions->own.count,
                       slots->arrays.first.type);
}

/* Combines those of members `first` to `end` - 1 into `out`, and returns where the result is: a single
 * contribution is not moved. */
static struct buffer combine_range(const struct contributions *contributions, int first, int end,
                                   struct buffer out)
{
    if (end - first == 1)
        return first == contributions->view->rank ? contributions->own : slot_of(contributions, first);
    int middle = first + tree_left_size(end - first);
    struct buffer left = combine_range(contributions, first, middle, slot_of(contributions, middle - 1));
    struct buffer right = combine_range(contributions, middle, end, slot_of(contributions, end - 1));
    step_combine(contributions->view, contributions->op, left.base, right.base, out);
    return out;
}

/* Up to `limit` elements of a block, from the one at `index` on. */
static struct buffer piece_of(struct buffer block, int64_t index, int64_t limit)
{
    return elements_at(block.base, index, clamp(block.count - index, 0, limit), block.type);
}

static void collect_pieces(const struct contributions *contributions, const struct blocks *input,
                           int64_t index, int64_t limit)
{
    const struct view *view = contributions->view;
    for (int distance = 1; distance < view->size; distance++) {
        int dest = member_after(view->rank, distance, view->size);
        int source = member_after(view->rank, -distance, view->size);
        struct buffer outgoing = piece_of(blocks_at(input, dest), index, limit);
        if (outgoing.count > 0)
            step_send(view, dest, outgoing);
        if (contributions->own.count > 0)
            step_receive(view, source, slot_of(contributions, source));
    }
    step_wait(view);
}

/* The blocks are worked through side by side, a piece of each at a time. So a piece of the output, even at
 * the start of the input, covers only what has been sent already, and this member's own contribution. */
void build_block_reduction(const struct view *view, struct op *op, const struct blocks *input, void *output)
{
    struct datatype *type = input->first.type;
    struct buffer own = blocks_at(input, view->rank);
    int64_t longest = 0;
    int64_t total = 0;
    for (int member = 0; member < view->size; member++) {
        longest = larger(longest, blocks_at(input, member).count);
        total += blocks_at(input, member).count;
    }
    int64_t limit = larger(1, scratch_limit(view->size) / view->size / type->size);
    struct contributions contributions = {view, op,
                                          .slots = make_slots(view, type, smaller(limit, own.count), total)};
    bool may_straddle_own = output == input->first.base && output != own.base;

    for (int64_t index = 0; index < longest; index += limit) {
        contributions.own = piece_of(own, index, limit);
        collect_pieces(&contributions, input, index, limit);
        if (contributions.own.count == 0)
            continue;
        struct buffer result = elements_at(output, index, contributions.own.count, type);
        struct buffer out = may_straddle_own ? slot_of(&contributions, view->size - 1) : result;
        step_copy(view, result, combine_range(&contributions, 0, view->size, out));
    }
}

/* In place, a segment's result overwrites only input that has been used. */
static void reduce_scatter_by_halving(const struct view *view, const struct reduction *reduction,
                                      const struct blocks *blocks)
{
    struct shares shares = shares_from(blocks, view->size);
    int64_t own_start = shares_start(&shares, view->rank);
    int64_t limit = plan_segment_count(reduction);
    for (int64_t index = 0; index < reduction->count; index += limit) {
        struct buffer landing =
            elements_at(reduction->output, larger(0, index - own_start), 0, reduction->type);
        schedule_recycle_scratch(view->schedule);
        build_scattering(view, reduction_part(reduction, index, limit), index, &shares, landing.base);
    }
    free(shares.starts);
}

static void reduce_scatter_pairwise(const struct view *view, const struct reduction *reduction,
                                    const struct blocks *blocks)
{
    struct shares shares = shares_from(blocks, view->size);
    struct blocks input = {.first = {(void *)reduction->input, blocks->first.count, reduction->type},
                           .counts = blocks->counts,
                           .displacements = shares.starts};
    build_block_reduction(view, reduction->op, &input, reduction->output);
    free(shares.starts);
}

void build_reduce_scatter(const struct view *view, const struct reduction *reduction,
                          const struct blocks *blocks)
{
    if (choose_reduce_scatter(view, reduction_bytes(reduction), reduction->count) == ALGORITHM_PAIRWISE)
        reduce_scatter_pairwise(view, reduction, blocks);
    else
        reduce_scatter_by_halving(view, reduction, blocks);
}
