#include "coll/algorithms/choice.h"

#include "coll/algorithms/cost.h"
#include "coll/tree.h"

/* Up to this size the fewest rounds always win, so the commonest calls need not work out any cost. */
enum { SHORT_BYTES = 256 };

/* Longer data chooses as this much does, which keeps costs from overflowing. */
static const int64_t LONGEST_BYTES = (int64_t)64 * GIB;

static int64_t cost(const struct view *view, struct work work)
{
    return cost_of(work, view->members_per_link);
}

/* The blocks of all members but one. */
static int64_t others_part(int members, int64_t bytes)
{
    return bytes - bytes / members;
}

/* The phases that algorithms are made of. `bytes` is the size of the whole data. */

static int64_t whole_along_tree(const struct view *view, int64_t bytes)
{
    int64_t depth = tree_depth(view->size);
    return cost(view, (struct work){depth, depth, .passed = depth * bytes});
}

static int64_t blocks_along_tree(const struct view *view, int64_t bytes)
{
    int64_t depth = tree_depth(view->size);
    return cost(view, (struct work){depth, depth, .passed = others_part(view->size, bytes)});
}

static int64_t blocks_straight(const struct view *view, int64_t bytes)
{
    return cost(view, (struct work){1, view->size - 1, .passed = others_part(view->size, bytes)});
}

static int64_t blocks_pairwise(const struct view *view, int64_t bytes)
{
    return cost(view, (struct work){1, view->size - 1, .swapped = others_part(view->size, bytes)});
}

static int64_t blocks_by_doubling(const struct view *view, int64_t bytes)
{
    int64_t depth = tree_depth(view->size);
    return cost(view, (struct work){depth, depth, .swapped = others_part(view->size, bytes)});
}

static int64_t handling(int64_t bytes)
{
    return bytes * HANDLED_BYTE_PRICE;
}

/* Between the two members of a seat, if any seat has two. */
static int64_t within_seats(const struct view *view, int64_t bytes)
{
    return seats_for(view->size).pairs > 0 ? cost(view, (struct work){1, 1, .passed = bytes}) : 0;
}

static int64_t reducing_within_seats(const struct view *view, int64_t bytes)
{
    return seats_for(view->size).pairs > 0 ? within_seats(view, bytes) + handling(bytes) : 0;
}

static int64_t reducing_by_halves(const struct view *view, int64_t bytes)
{
    int64_t levels = log2_floor(view->size);
    int64_t moved = bytes - (bytes >> levels);
    return reducing_within_seats(view, bytes) +
           cost(view, (struct work){levels, levels, .swapped = moved, .handled = moved});
}

static int64_t reducing_pairwise(const struct view *view, int64_t bytes)
{
    return blocks_pairwise(view, bytes) + handling(others_part(view->size, bytes));
}

/* An element cannot be cut. If there are too few to go round, a member that has one would take in more than
 * the whole data when reducing pairwise, and need scratch for it. */
static bool are_enough_for_all(const struct view *view, int64_t elements)
{
    return elements >= view->size;
}

struct candidate {
    enum algorithm algorithm;
    int64_t cost;
};

/* The first wins a tie. */
static struct candidate cheaper(struct candidate first, struct candidate second)
{
    return second.cost < first.cost ? second : first;
}

enum algorithm choose_bcast(const struct view *view, int64_t bytes)
{
    if (view->size <= 2 || bytes <= SHORT_BYTES)
        return ALGORITHM_TREE;
    bytes = smaller(bytes, SEGMENT_BYTES);
    int64_t split = blocks_along_tree(view, bytes) + blocks_by_doubling(view, bytes);
    return split < whole_along_tree(view, bytes) ? ALGORITHM_SPLIT : ALGORITHM_TREE;
}

enum algorithm choose_allgather(const struct view *view, int64_t bytes, bool are_blocks_adjacent)
{
    if (view->size <= 3 || (!are_blocks_adjacent && bytes > scratch_limit(view->size)))
        return ALGORITHM_RING;
    if (bytes <= SHORT_BYTES)
        return ALGORITHM_DOUBLING;
    bytes = smaller(bytes, LONGEST_BYTES);
    int64_t rounds = view->size - 1;
    int64_t ring = cost(view, (struct work){rounds, rounds, .swapped = others_part(view->size, bytes)});
    int64_t doubling = blocks_by_doubling(view, bytes) + (are_blocks_adjacent ? 0 : handling(bytes));
    /* On a network, a near tie goes to the ring: it keeps to neighbours, and congestion has no price here. */
    int64_t allowance = view->members_per_link > 0 ? doubling / 16 : 0;
    return ring < doubling + allowance ? ALGORITHM_RING : ALGORITHM_DOUBLING;
}

enum algorithm choose_reduce(const struct view *view, int64_t bytes, int64_t count)
{
    if (view->size <= 2 || bytes <= SHORT_BYTES || count == 1)
        return ALGORITHM_TREE;
    bytes = smaller(bytes, LONGEST_BYTES);
    int64_t levels = log2_floor(view->size);
    int64_t collecting = cost(view, (struct work){levels, levels, .passed = bytes - (bytes >> levels)});
    struct candidate tree = {ALGORITHM_TREE,
                             whole_along_tree(view, bytes) + handling(tree_depth(view->size) * bytes)};
    struct candidate halving = {ALGORITHM_HALVING, reducing_by_halves(view, bytes) + collecting};
    struct candidate split = {ALGORITHM_SPLIT, reducing_pairwise(view, bytes) + blocks_straight(view, bytes)};
    return cheaper(tree, are_enough_for_all(view, count) ? cheaper(halving, split) : halving).algorithm;
}

static struct candidate cheapest_allreduce(const struct view *view, int64_t bytes, bool may_split)
{
    int64_t levels = log2_floor(view->size);
    struct work swapping = {levels, levels, .swapped = levels * bytes, .handled = levels * bytes};
    struct work collecting = {levels, levels, .swapped = bytes - (bytes >> levels)};
    int64_t to_mates = within_seats(view, bytes);
    struct candidate doubling = {ALGORITHM_DOUBLING,
                                 reducing_within_seats(view, bytes) + cost(view, swapping) + to_mates};
    struct candidate halving = {ALGORITHM_HALVING,
                                reducing_by_halves(view, bytes) + cost(view, collecting) + to_mates};
    struct candidate split = {ALGORITHM_SPLIT,
                              reducing_pairwise(view, bytes) + blocks_by_doubling(view, bytes)};
    return cheaper(doubling, may_split ? cheaper(halving, split) : halving);
}

enum algorithm choose_allreduce(const struct view *view, int64_t bytes, int64_t count)
{
    if (view->size == 1 || bytes <= SHORT_BYTES || count == 1)
        return ALGORITHM_DOUBLING;
    return cheapest_allreduce(view, smaller(bytes, LONGEST_BYTES), are_enough_for_all(view, count)).algorithm;
}

/* One segment is halved, and then a member collects its share from the seats that have parts of it. */
static int64_t scattering_by_halves(const struct view *view, int64_t bytes)
{
    int64_t segment = smaller(bytes, SEGMENT_BYTES);
    int64_t share = smaller(bytes / view->size, segment);
    int64_t parts = 1 + share * seats_for(view->size).count / segment;
    return reducing_by_halves(view, segment) + cost(view, (struct work){1, parts, .passed = share});
}

enum algorithm choose_reduce_scatter(const struct view *view, int64_t bytes, int64_t count)
{
    if (view->size <= 4)
        return ALGORITHM_PAIRWISE;
    if (bytes > SHORT_BYTES && !are_enough_for_all(view, count))
        return ALGORITHM_HALVING;
    bytes = smaller(bytes, LONGEST_BYTES);
    int64_t passes = parts_for(bytes, scratch_limit(view->size));
    int64_t pairwise = passes * reducing_pairwise(view, bytes / passes);
    int64_t halving = parts_for(bytes, SEGMENT_BYTES) * scattering_by_halves(view, bytes);
    return halving < pairwise ? ALGORITHM_HALVING : ALGORITHM_PAIRWISE;
}

bool choose_to_halve_segments(const struct view *leaders, int64_t bytes)
{
    int64_t segment = smaller(bytes, SEGMENT_BYTES);
    int64_t spreading_in_node = cost_of((struct work){.swapped = others_part(leaders->size, segment)}, 0);
    return scattering_by_halves(leaders, bytes) <
           cheapest_allreduce(leaders, segment, true).cost + spreading_in_node;
}

enum algorithm choose_gather(const struct view *view, int64_t block_bytes)
{
    if (view->size <= 4 || block_bytes > scratch_limit(view->size) / view->size)
        return ALGORITHM_PAIRWISE;
    /* A branch passes nothing on before it has everything, so the data takes its time twice. */
    int64_t bytes = block_bytes * view->size;
    bool tree_wins = blocks_along_tree(view, 2 * bytes) < blocks_straight(view, bytes);
    return tree_wins ? ALGORITHM_TREE : ALGORITHM_PAIRWISE;
}

/* What choose_gather() comes to on many nodes: a block crosses once more, and saves the root a message. */
bool choose_to_bundle(int64_t block_bytes)
{
    return block_bytes < (NETWORK_PRICES.overhead + NETWORK_PRICES.gap) / NETWORK_PRICES.passed_byte;
}

/* Each digit of a block's distance is a round, in which the block is packed, sent and unpacked unless the
 * digit is 0. All blocks are copied once before that and twice after it. */
static int64_t exchanging_by_digits(const struct view *view, int64_t bytes, int64_t radix)
{
    struct work work = {.handled = 3 * bytes};
    for (int64_t weight = 1; weight < view->size; weight *= radix) {
        int64_t values = smaller(radix, parts_for(view->size, weight));
        int64_t moved = bytes - bytes / values;
        work.rounds++;
        work.messages += values - 1;
        work.swapped += moved;
        work.handled += 2 * moved;
    }
    return cost(view, work);
}

int64_t choose_alltoall_radix(const struct view *view, int64_t block_bytes)
{
    int64_t best = view->size;
    if (view->size <= 4 || block_bytes > scratch_limit(view->size) / view->size / 3)
        return best;
    int64_t bytes = block_bytes * view->size;
    int64_t least = blocks_pairwise(view, bytes);
    for (int64_t radix = 2; radix < view->size; radix *= 2) {
        int64_t time = exchanging_by_digits(view, bytes, radix);
        if (time < least) {
            least = time;
            best = radix;
        }
    }
    return best;
}
