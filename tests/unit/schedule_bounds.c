/* The schedules of whole teams keep within stated factors of the lower bounds. */
#include "coll/algorithms/cost.h"
#include "coll/tag.h"
#include "coll/tree.h"
#include "scale/experiment.h"
#include "scale/timeline.h"
#include "support/unit.h"

enum { STEP_LIMIT = 600000, SMALL = 8, LARGE = 4 * MIB, LARGE_BLOCK = 4 * KIB };

static const struct {
    int ranks, ranks_per_node;
} MACHINES[] = {{128, 1}, {167, 1}, {1024, 128}, {661, 16}};

/* Over the lower bounds. 0 promises nothing. */
struct factors {
    double rounds, total_bytes, rank_bytes, node_bytes;
};

static void check_figure(const struct experiment *experiment, const char *name, int64_t figure, int64_t bound,
                         double factor)
{
    if (figure < bound || (factor > 0 && (double)figure > factor * (double)bound))
        fail_msg("%s of %jd bytes on %d ranks, %d to a node: %s is %jd, not 1 to %g times %jd",
                 tag_call_name(experiment->kind), (intmax_t)experiment->bytes, experiment->ranks,
                 experiment->ranks_per_node, name, (intmax_t)figure, factor, (intmax_t)bound);
}

static void check(struct experiment experiment, struct factors factors)
{
    struct outcome outcome = experiment_run(&experiment, STEP_LIMIT);
    struct figures figures = outcome.figures;
    struct figures bounds = experiment_lower_bounds(&experiment);
    assert_true(outcome.is_sound);
    check_figure(&experiment, "a rank's load", figures.rank_bytes, bounds.rank_bytes, factors.rank_bytes);
    check_figure(&experiment, "a node's load", figures.node_bytes, bounds.node_bytes, factors.node_bytes);
    if (outcome.is_sampled) {
        assert_true(factors.rounds == 0 && factors.total_bytes == 0);
        return;
    }
    check_figure(&experiment, "the critical path", figures.rounds, bounds.rounds, factors.rounds);
    check_figure(&experiment, "the total", figures.total_bytes, bounds.total_bytes, factors.total_bytes);
}

static void check_everywhere(enum call_kind kind, int64_t bytes, struct factors factors)
{
    for (size_t i = 0; i < COUNT_OF(MACHINES); i++)
        check((struct experiment){kind, bytes, MACHINES[i].ranks, MACHINES[i].ranks_per_node}, factors);
}

TEST(small_calls_take_few_rounds)
{
    check_everywhere(CALL_BARRIER, 0, (struct factors){.rounds = 2});
    check_everywhere(CALL_BCAST, SMALL, (struct factors){.rounds = 1, .total_bytes = 1});
    check_everywhere(CALL_REDUCE, SMALL, (struct factors){.rounds = 1, .total_bytes = 1});
    check_everywhere(CALL_GATHER, SMALL, (struct factors){.rounds = 1, .rank_bytes = 1});
    check_everywhere(CALL_SCATTER, SMALL, (struct factors){.rounds = 1, .rank_bytes = 1});
    check_everywhere(CALL_ALLREDUCE, SMALL, (struct factors){.rounds = 2});
    check_everywhere(CALL_SCAN, SMALL, (struct factors){.rounds = 2});
    check_everywhere(CALL_EXSCAN, SMALL, (struct factors){.rounds = 2});
    check_everywhere(CALL_ALLGATHER, SMALL, (struct factors){.rounds = 3, .node_bytes = 1.1});
    check_everywhere(CALL_REDUCE_SCATTER_BLOCK, SMALL, (struct factors){.rounds = 3.5});
    check_everywhere(CALL_ALLTOALL, SMALL, (struct factors){.rounds = 7, .node_bytes = 3.5});
}

TEST(large_calls_move_few_bytes)
{
    check_everywhere(CALL_BCAST, LARGE, (struct factors){0, 1.2, 4, 2});
    check_everywhere(CALL_REDUCE, LARGE, (struct factors){0, 1.2, 4, 2});
    check_everywhere(CALL_ALLREDUCE, LARGE, (struct factors){0, 1.2, 3, 1.5});
    check_everywhere(CALL_REDUCE_SCATTER_BLOCK, LARGE_BLOCK, (struct factors){0, 1.3, 4.1, 2.1});
    check_everywhere(CALL_GATHER, LARGE_BLOCK, (struct factors){0, 1, 1, 1});
    check_everywhere(CALL_SCATTER, LARGE_BLOCK, (struct factors){0, 1, 1, 1});
    check_everywhere(CALL_ALLGATHER, LARGE_BLOCK, (struct factors){0, 1.2, 3, 1.1});
    check_everywhere(CALL_ALLGATHERV, LARGE_BLOCK, (struct factors){0, 0, 3, 1.1});
    check_everywhere(CALL_ALLTOALL, LARGE_BLOCK, (struct factors){0, 0, 1, 1});
}

TEST(a_scan_leaves_a_node_once_a_round)
{
    for (size_t i = 0; i < COUNT_OF(MACHINES); i++) {
        int nodes = (MACHINES[i].ranks - 1) / MACHINES[i].ranks_per_node + 1;
        check((struct experiment){CALL_SCAN, LARGE, MACHINES[i].ranks, MACHINES[i].ranks_per_node},
              (struct factors){.node_bytes = tree_depth(nodes) + 1});
    }
}

TEST(the_simulation_gives_what_can_be_worked_out_by_hand)
{
    int64_t message = NETWORK_PRICES.overhead + NETWORK_PRICES.gap;
    struct outcome barrier = experiment_run(&(struct experiment){CALL_BARRIER, 0, 100, 1}, STEP_LIMIT);
    assert_int_equal(barrier.figures.rounds, 7);
    assert_int_equal(barrier.picoseconds, 7 * (NETWORK_PRICES.latency + message));

    struct outcome straight = experiment_run(&(struct experiment){CALL_GATHERV, SMALL, 100, 1}, STEP_LIMIT);
    assert_int_equal(straight.figures.rounds, 99);
    assert_int_equal(straight.picoseconds,
                     NETWORK_PRICES.latency + 99 * (message + SMALL * NETWORK_PRICES.passed_byte));
}

TEST(a_sample_of_a_regular_call_agrees_with_the_whole)
{
    struct experiment experiment = {CALL_ALLTOALL, LARGE_BLOCK, 96, 8};
    struct outcome whole = experiment_run(&experiment, STEP_LIMIT);
    struct outcome sampled = experiment_run(&experiment, 0);
    assert_true(sampled.is_sampled && !whole.is_sampled);
    assert_int_equal(sampled.figures.rounds, whole.figures.rounds);
    assert_int_equal(sampled.figures.rank_bytes, whole.figures.rank_bytes);
    assert_int_equal(sampled.figures.node_bytes, whole.figures.node_bytes);
}

/* Rank 0 sends rank 1 a message; each size is -1 where the step is left out. */
static bool replays(int64_t sent, int64_t expected)
{
    struct timeline *timeline = timeline_new(2, 1);
    for (int rank = 0; rank < 2; rank++) {
        struct schedule schedule;
        struct view view = {.schedule = &schedule, .rank = rank, .size = 2};
        schedule_init(&schedule);
        if (rank == 0 && sent >= 0)
            step_send(&view, 1, buffer_of_bytes(NULL, sent));
        if (rank == 1 && expected >= 0)
            step_receive(&view, 0, buffer_of_bytes(NULL, expected));
        step_wait(&view);
        timeline_add(timeline, &schedule);
        schedule_clear(&schedule);
    }
    bool is_sound = timeline_replay(timeline, &(struct moment){0});
    timeline_free(timeline);
    return is_sound;
}

TEST(schedules_that_do_not_fit_together_are_found_out)
{
    assert_true(replays(8, 8));
    assert_false(replays(8, 16));
    assert_false(replays(8, -1));
    assert_false(replays(-1, 8));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(small_calls_take_few_rounds),
        cmocka_unit_test(large_calls_move_few_bytes),
        cmocka_unit_test(a_scan_leaves_a_node_once_a_round),
        cmocka_unit_test(the_simulation_gives_what_can_be_worked_out_by_hand),
        cmocka_unit_test(a_sample_of_a_regular_call_agrees_with_the_whole),
        cmocka_unit_test(schedules_that_do_not_fit_together_are_found_out),
    };
    datatype_setup();
    return cmocka_run_group_tests(tests, NULL, NULL);
}
