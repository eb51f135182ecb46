/* Schedules of teams on made-up nodes: their results, and what they send between the nodes. */
#include "coll/algorithms/plan.h"
#include "support/simulation.h"

enum {
    MOST_MEMBERS = 64,
    MOST_DRAWN_NODES = 12,
    MOST_NODES = MOST_MEMBERS,
    MILLION = 1000000,
    WORD = sizeof(uint64_t)
};

struct shape {
    struct node_map map;
    struct ranks processes;
    int size, node_count;
    int node_of[MOST_MEMBERS]; /* numbered in the order of their first members */
    bool is_consecutive;
};

/* One call by all members. */
struct trial {
    const struct shape *shape;
    enum call_kind kind;
    int root;
    int64_t count; /* of words: in a block, if the call has blocks */
    bool is_commutative, is_in_place;
    int64_t counts[MOST_MEMBERS], displacements[MOST_MEMBERS];
    int64_t total; /* of all blocks */
    uint64_t *inputs[MOST_MEMBERS], *outputs[MOST_MEMBERS];
};

/* Between nodes. Bytes are those of the node that has most. */
struct traffic {
    int64_t rounds, messages, bytes_in, bytes_out;
};

static struct op ops[2]; /* by whether they commute */

static void number_nodes(struct shape *shape)
{
    int numbers[MOST_NODES] = {0}; /* counted from 1 */
    shape->size = shape->processes.size;
    shape->is_consecutive = true;
    for (int rank = 0; rank < shape->size; rank++) {
        int *number = &numbers[node_map_find(&shape->map, ranks_at(&shape->processes, rank))];
        if (*number == 0)
            *number = ++shape->node_count;
        shape->node_of[rank] = *number - 1;
        shape->is_consecutive &= *number == shape->node_count;
    }
}

/* Uneven nodes, filled once or dealt to in laps; and all of the job, or some of it in any order. */
static struct shape draw_shape(struct random *random)
{
    struct shape shape = {0};
    int nodes = random_between(random, 2, MOST_DRAWN_NODES);
    int widest = random_below(random, 4) == 0 ? 1 : MOST_MEMBERS / nodes;
    for (int node = 0; node < nodes; node++)
        node_map_append(&shape.map, node, 1, random_between(random, 1, widest));
    int job_size =
        random_below(random, 2) ? (int)shape.map.period : random_between(random, nodes, MOST_MEMBERS);
    int order[MOST_MEMBERS] = {0};
    bool is_shuffled = random_below(random, 3) == 0;
    for (int i = 0; i < job_size; i++) {
        int other = is_shuffled ? random_below(random, i + 1) : i;
        order[i] = order[other];
        order[other] = i;
    }
    bool is_thinned = random_below(random, 2);
    for (int i = 0; i < job_size; i++)
        if (!is_thinned || random_below(random, 3) > 0)
            ranks_append(&shape.processes, order[i]);
    number_nodes(&shape);
    return shape;
}

static void clear_shape(struct shape *shape)
{
    node_map_clear(&shape->map);
    ranks_clear(&shape->processes);
}

static void for_shapes(int count, void (*check)(const struct shape *shape, int root))
{
    struct random random = {test_seed()};
    while (count > 0) {
        struct shape shape = draw_shape(&random);
        if (shape.node_count > 1 && shape.node_count < shape.size) {
            check(&shape, random_below(&random, shape.size));
            count--;
        }
        clear_shape(&shape);
    }
}

static uint64_t input_of(int rank, int64_t index)
{
    return ((uint64_t)rank + 1) << 32 | (uint64_t)index;
}

static uint64_t combine_as_documented(uint64_t *values, int count)
{
    int seats = 1 << log2_floor(count);
    for (int seat = 0, next = 0; seat < seats; seat++) {
        values[seat] = values[next++];
        if (seat < count - seats)
            values[seat] = fingerprint(values[seat], values[next++]);
    }
    for (int left = seats / 2; left > 0; left /= 2)
        for (int i = 0; i < left; i++)
            values[i] = fingerprint(values[2 * i], values[2 * i + 1]);
    return values[0];
}

static uint64_t reduced(const struct trial *trial, int64_t index)
{
    const struct shape *shape = trial->shape;
    bool is_by_node = trial->is_commutative || shape->is_consecutive;
    int node_count = is_by_node ? shape->node_count : 1;
    uint64_t partial[MOST_NODES] = {0};
    for (int node = 0; node < node_count; node++) {
        uint64_t values[MOST_MEMBERS] = {0};
        int count = 0;
        for (int rank = 0; rank < shape->size; rank++)
            if (!is_by_node || shape->node_of[rank] == node)
                values[count++] = input_of(rank, index);
        partial[node] = combine_as_documented(values, count);
    }
    return combine_as_documented(partial, node_count);
}

/* The last of the results of a scan by doubling. */
static uint64_t scan_as_documented(uint64_t *values, int count)
{
    for (int distance = 1; distance < count; distance *= 2)
        for (int i = count - 1; i >= distance; i--)
            values[i] = fingerprint(values[i - distance], values[i]);
    return values[count - 1];
}

/* Over the ranks up to `last` that are on a node, or on any if that is -1. */
static uint64_t scanned_on(const struct shape *shape, int node, int last, int64_t index)
{
    uint64_t values[MOST_MEMBERS] = {0};
    int count = 0;
    for (int rank = 0; rank <= last; rank++)
        if (node == -1 || shape->node_of[rank] == node)
            values[count++] = input_of(rank, index);
    return scan_as_documented(values, count);
}

static uint64_t scanned(const struct trial *trial, int rank, int64_t index)
{
    const struct shape *shape = trial->shape;
    int last = trial->kind == CALL_SCAN ? rank : rank - 1;
    int node = shape->node_of[rank];
    if (!shape->is_consecutive || shape->node_count == shape->size || node == 0)
        return scanned_on(shape, -1, last, index);
    uint64_t totals[MOST_NODES] = {0};
    for (int i = 0; i < node; i++)
        totals[i] = scanned_on(shape, i, last, index);
    uint64_t earlier = scan_as_documented(totals, node);
    return shape->node_of[last] == node ? fingerprint(earlier, scanned_on(shape, node, last, index))
                                        : earlier;
}

static bool is_irregular(enum call_kind kind)
{
    return kind == CALL_ALLGATHERV || kind == CALL_REDUCE_SCATTER;
}

/* Irregular blocks are in reverse order, and some are empty. */
static void lay_out_blocks(struct trial *trial)
{
    int size = trial->shape->size;
    for (int i = 0; i < size; i++) {
        int rank = trial->kind == CALL_ALLGATHERV ? size - 1 - i : i;
        trial->counts[rank] = is_irregular(trial->kind) ? trial->count * ((rank + 1) % 3) : trial->count;
        trial->displacements[rank] = trial->total;
        trial->total += trial->counts[rank];
    }
    if (trial->kind == CALL_BCAST || trial->kind == CALL_REDUCE || trial->kind == CALL_ALLREDUCE ||
        trial->kind == CALL_SCAN || trial->kind == CALL_EXSCAN)
        trial->total = trial->count;
}

static void plan_member(struct trial *trial, int rank, struct simulated_member *member)
{
    const struct shape *shape = trial->shape;
    uint64_t *input = trial->inputs[rank] = memory_zeroed(trial->total, WORD);
    uint64_t *output = trial->outputs[rank] = memory_zeroed(trial->total, WORD);
    for (int64_t i = 0; i < trial->total; i++)
        (trial->kind == CALL_BCAST || trial->is_in_place ? output : input)[i] = input_of(rank, i);
    struct datatype *type = object_find(HANDLE_UINT64_T, OBJECT_DATATYPE);
    struct blocks send = {.first = {input, trial->counts[rank], type}};
    struct blocks recv = {.first = {output, trial->count, type}};
    if (is_irregular(trial->kind)) {
        recv.counts = trial->counts;
        recv.displacements = trial->displacements;
    }
    struct reduction reduction = {trial->is_in_place ? output : input, output, trial->total, type,
                                  &ops[trial->is_commutative]};
    struct call call = {.kind = trial->kind,
                        .root = trial->root,
                        .send = &send,
                        .recv = &recv,
                        .reduction = trial->kind >= CALL_REDUCE ? &reduction : NULL};

    struct node_layout *layout = node_layout_share(&shape->map, &shape->processes, rank);
    schedule_init(&member->schedule);
    struct view view = {.schedule = &member->schedule,
                        .rank = rank,
                        .size = shape->size,
                        .members_per_link = node_layout_members_per_link(layout)};
    if (node_layout_is_flat(layout))
        plan_within(&view, &call);
    else
        plan_across_nodes(&view, layout, &call, false);
    node_layout_release(layout);
    assert_null(member->schedule.error);
    member->node = shape->node_of[rank];
    member->is_matched = memory_zeroed(member->schedule.count + 1, sizeof(bool));
}

static void check_block(const uint64_t *block, int64_t count, int source, int64_t first)
{
    for (int64_t i = 0; i < count; i++)
        assert_int_equal(block[i], input_of(source, first + i));
}

/* Working out a result is slow, so a long one is sampled. */
static void check_reduced(const struct trial *trial, const uint64_t *output, int64_t count, int64_t first)
{
    for (int64_t i = count - 1; i >= 0; i -= 1 + i / 16)
        assert_int_equal(output[i], reduced(trial, first + i));
}

static void check_output(const struct trial *trial, int rank)
{
    const uint64_t *output = trial->outputs[rank];
    enum call_kind kind = trial->kind;
    bool is_root = rank == trial->root;
    if (kind == CALL_BCAST)
        check_block(output, trial->count, trial->root, 0);
    if (kind == CALL_SCATTER)
        check_block(output, trial->count, trial->root, trial->displacements[rank]);
    if (kind == CALL_ALLGATHER || kind == CALL_ALLGATHERV || (kind == CALL_GATHER && is_root))
        for (int source = 0; source < trial->shape->size; source++)
            check_block(output + trial->displacements[source], trial->counts[source], source, 0);
    if (kind == CALL_ALLTOALL)
        for (int source = 0; source < trial->shape->size; source++)
            check_block(output + trial->displacements[source], trial->count, source,
                        trial->displacements[rank]);
    if (kind == CALL_SCAN || (kind == CALL_EXSCAN && rank > 0))
        for (int64_t i = trial->count - 1; i >= 0; i -= 1 + i / 2)
            assert_int_equal(output[i], scanned(trial, rank, i));
    if (kind == CALL_ALLREDUCE || (kind == CALL_REDUCE && is_root))
        check_reduced(trial, output, trial->count, 0);
    if (kind == CALL_REDUCE_SCATTER || kind == CALL_REDUCE_SCATTER_BLOCK)
        check_reduced(trial, output, trial->counts[rank], trial->displacements[rank]);
}

static struct traffic add_up(const struct simulated_member *team, int size)
{
    struct traffic traffic = {0};
    int64_t bytes_in[MOST_NODES] = {0};
    int64_t bytes_out[MOST_NODES] = {0};
    for (const struct simulated_member *member = team; member < team + size; member++) {
        bytes_in[member->node] += member->bytes_in;
        bytes_out[member->node] += member->bytes_out;
        traffic.rounds = larger(traffic.rounds, member->rounds);
        traffic.messages += member->messages_in;
        traffic.bytes_in = larger(traffic.bytes_in, bytes_in[member->node]);
        traffic.bytes_out = larger(traffic.bytes_out, bytes_out[member->node]);
    }
    return traffic;
}

/* Checks every member's result. In a barrier the root comes late, and nobody may have left by then. */
static struct traffic run_trial(struct trial trial)
{
    int size = trial.shape->size;
    struct simulated_member *team = memory_zeroed(size, sizeof *team);
    lay_out_blocks(&trial);
    for (int rank = 0; rank < size; rank++)
        plan_member(&trial, rank, &team[rank]);
    if (trial.kind == CALL_BARRIER)
        assert_int_equal(simulate(team, size, trial.root), 0);
    assert_int_equal(simulate(team, size, -1), size);
    struct traffic traffic = add_up(team, size);
    for (int rank = 0; rank < size; rank++) {
        check_output(&trial, rank);
        schedule_clear(&team[rank].schedule);
        free(team[rank].is_matched);
        free(trial.inputs[rank]);
        free(trial.outputs[rank]);
    }
    free(team);
    return traffic;
}

static struct traffic run(const struct shape *shape, enum call_kind kind, int root, int64_t count)
{
    return run_trial((struct trial){shape, kind, root, count, .is_commutative = true});
}

static void check_small_calls(const struct shape *shape, int root)
{
    static const enum call_kind rooted[] = {CALL_BCAST, CALL_GATHER, CALL_SCATTER, CALL_REDUCE};
    static const enum call_kind for_all[] = {CALL_BARRIER,   CALL_ALLGATHER,      CALL_ALLGATHERV,
                                             CALL_ALLREDUCE, CALL_REDUCE_SCATTER, CALL_REDUCE_SCATTER_BLOCK};
    int nodes = shape->node_count;
    int depth = log2_floor(nodes - 1) + 1;
    for (size_t i = 0; i < COUNT_OF(rooted); i++) {
        struct traffic traffic = run(shape, rooted[i], root, 3);
        assert_int_equal(traffic.messages, nodes - 1);
        assert_in_range(traffic.rounds, 1, depth);
    }
    for (size_t i = 0; i < COUNT_OF(for_all); i++) {
        struct traffic traffic = run(shape, for_all[i], root, 3);
        assert_in_range(traffic.messages, nodes, 2 * nodes * depth); /* blocks round the end make two */
        assert_in_range(traffic.rounds, 1, depth + 1);
    }
    for (enum call_kind kind = CALL_SCAN; kind <= CALL_EXSCAN; kind++) {
        struct traffic traffic = run(shape, kind, root, 3);
        if (shape->is_consecutive)
            assert_in_range(traffic.messages, nodes - 1, nodes * depth);
    }
}

TEST(small_calls_cross_nodes_as_if_each_had_one_member)
{
    for_shapes(150, check_small_calls);
}

static void check_rank_order(const struct shape *shape, int root)
{
    for (enum call_kind kind = CALL_REDUCE; kind <= CALL_REDUCE_SCATTER_BLOCK; kind++) {
        struct traffic traffic = run_trial((struct trial){shape, kind, root, 2, .is_commutative = false});
        if (kind == CALL_REDUCE && shape->is_consecutive)
            assert_int_equal(traffic.messages, shape->node_count - 1);
    }
}

TEST(an_operation_that_does_not_commute_keeps_rank_order)
{
    for_shapes(60, check_rank_order);
}

static void check_large_calls(const struct shape *shape, int root)
{
    enum { WORDS = 27720 }; /* any number of nodes divides it */
    int64_t bytes = (int64_t)WORDS * WORD;
    int64_t least = 2 * (bytes - bytes / shape->node_count);
    struct traffic traffic = run(shape, CALL_ALLREDUCE, root, WORDS);
    assert_int_equal(traffic.bytes_in, least);
    assert_int_equal(traffic.bytes_out, least);
    assert_in_range(run(shape, CALL_REDUCE, root, WORDS).bytes_in, bytes, least);

    for (int64_t words = WORDS; words > 1000; words /= 3) {
        traffic = run(shape, CALL_BCAST, root, words);
        assert_int_equal(traffic.bytes_in, words * WORD);
    }

    int64_t block = WORDS / shape->size;
    assert_in_range(run(shape, CALL_ALLGATHER, root, block).bytes_in, 1, (shape->size - 1) * block * WORD);
    run(shape, CALL_ALLGATHERV, root, block);
}

TEST(the_bytes_that_cross_do_not_grow_with_the_members_of_a_node)
{
    for_shapes(25, check_large_calls);
}

/* Sizes far enough apart to have each algorithm and several radixes chosen. */
static void check_results(const struct shape *shape, int root)
{
    static const enum call_kind kinds[] = {
        CALL_BCAST,     CALL_ALLGATHER,      CALL_ALLGATHERV,           CALL_ALLTOALL, CALL_REDUCE,
        CALL_ALLREDUCE, CALL_REDUCE_SCATTER, CALL_REDUCE_SCATTER_BLOCK, CALL_SCAN,     CALL_EXSCAN};
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        bool has_blocks = kinds[i] != CALL_BCAST && kinds[i] != CALL_REDUCE && kinds[i] != CALL_ALLREDUCE &&
                          kinds[i] < CALL_SCAN;
        for (int64_t words = 1; words * (has_blocks ? shape->size : 1) < 20000; words *= 11) {
            bool is_in_place = kinds[i] > CALL_REDUCE && (root + words / 11) % 2 == 0;
            run_trial((struct trial){shape, kinds[i], root, words, .is_commutative = true, is_in_place});
        }
    }
}

static struct shape shape_in_blocks(int size, int ranks_per_node)
{
    struct shape shape = {0};
    node_map_append(&shape.map, 0, MOST_NODES, ranks_per_node);
    ranks_append_run(&shape.processes, 0, 1, size);
    number_nodes(&shape);
    return shape;
}

TEST(results_have_the_documented_bits_whatever_is_chosen)
{
    static const int sizes[] = {2, 3, 5, 8, 13, 23};
    static const int ranks_per_node[] = {1, 3, MOST_MEMBERS};
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        for (size_t j = 0; j < COUNT_OF(ranks_per_node); j++) {
            struct shape shape = shape_in_blocks(sizes[i], ranks_per_node[j]);
            check_results(&shape, sizes[i] / 3);
            clear_shape(&shape);
        }
    }
    for_shapes(3, check_results);
}

TEST(a_long_reduce_scatter_brings_a_node_less_than_an_allreduce_would)
{
    enum { RANKS = 8, NODES = 4, WORDS = SEGMENT_BYTES / WORD / RANKS + 1001 };
    struct shape shape = shape_in_blocks(RANKS, RANKS / NODES);
    int64_t bytes = (int64_t)RANKS * WORDS * WORD;
    struct trial trial = {&shape, CALL_REDUCE_SCATTER_BLOCK, .count = WORDS, .is_in_place = true};
    assert_in_range(run_trial(trial).bytes_in, bytes - bytes / NODES, bytes);
    clear_shape(&shape);
}

TEST(data_longer_than_a_segment_arrives_whole)
{
    struct shape shape = {0};
    node_map_append(&shape.map, 0, 3, 1);
    ranks_append_run(&shape.processes, 4, -1, 5);
    number_nodes(&shape);
    int64_t words = SEGMENT_BYTES / WORD + 1001;
    run(&shape, CALL_REDUCE, 3, words);
    run(&shape, CALL_ALLREDUCE, 0, words);
    run(&shape, CALL_ALLGATHERV, 0, words / 5);
    run(&shape, CALL_REDUCE_SCATTER, 0, words / 5);
    clear_shape(&shape);

    shape = shape_in_blocks(3, 2);
    run(&shape, CALL_EXSCAN, 0, words);
    clear_shape(&shape);
}

static void check_steps_are_few(struct node_layout *layout, int rank, enum call_kind kind)
{
    enum { ROUNDS = 20, STEPS_PER_ROUND = 5 };
    struct blocks blocks = {.first = buffer_of_bytes((void *)(1ULL << 44), 1)};
    struct reduction reduction = {blocks.first.base, blocks.first.base, 1, datatype_byte, &ops[true]};
    struct call call = {.kind = kind,
                        .root = MILLION / 7,
                        .send = &blocks,
                        .recv = &blocks,
                        .reduction = kind >= CALL_REDUCE ? &reduction : NULL};
    struct schedule schedule;
    schedule_init(&schedule);
    plan_across_nodes(&(struct view){.schedule = &schedule, .rank = rank, .size = MILLION}, layout, &call,
                      false);
    assert_in_range(schedule.count, 1, ROUNDS * STEPS_PER_ROUND);
    schedule_clear(&schedule);
}

TEST(a_million_ranks_take_a_few_runs_and_a_few_steps)
{
    enum { NODES = 7813 };
    struct ranks world = {0};
    ranks_append_run(&world, 0, 1, MILLION);
    for (int dealt = 1; dealt <= 128; dealt *= 128) {
        struct node_map map = {0};
        node_map_append(&map, 0, NODES, dealt);
        struct node_layout *layout = node_layout_share(&map, &world, 0);
        assert_int_equal(layout->nodes.size, NODES);
        assert_in_range(layout->nodes.run_count + layout->leaders.run_count + layout->starts.run_count +
                            layout->neighbours.run_count,
                        4, 5);
        check_steps_are_few(layout, 0, CALL_BARRIER);
        check_steps_are_few(layout, 0, CALL_BCAST);
        check_steps_are_few(layout, 0, CALL_ALLREDUCE);
        if (layout->is_consecutive)
            check_steps_are_few(layout, 0, CALL_ALLGATHER);

        assert_ptr_equal(node_layout_share(&map, &world, 0), layout);
        node_layout_release(layout);
        node_layout_release(layout);
        node_map_clear(&map);
    }
    ranks_clear(&world);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(small_calls_cross_nodes_as_if_each_had_one_member),
        cmocka_unit_test(an_operation_that_does_not_commute_keeps_rank_order),
        cmocka_unit_test(the_bytes_that_cross_do_not_grow_with_the_members_of_a_node),
        cmocka_unit_test(results_have_the_documented_bits_whatever_is_chosen),
        cmocka_unit_test(a_long_reduce_scatter_brings_a_node_less_than_an_allreduce_would),
        cmocka_unit_test(data_longer_than_a_segment_arrives_whole),
        cmocka_unit_test(a_million_ranks_take_a_few_runs_and_a_few_steps),
    };
    datatype_setup();
    for (int commutes = 0; commutes < 2; commutes++) {
        ops[commutes] = (struct op){.kind = OP_USER, .is_commutative = commutes};
        object_init(&ops[commutes].object, OBJECT_OP, NULL);
    }
    return cmocka_run_group_tests(tests, NULL, NULL);
}
