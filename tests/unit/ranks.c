/* Sequences of processes stored as runs, and the set operations on them, against plain arrays. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/ranks.h"
#include "mpi/group/runs.h"
#include "support/random.h"

enum { PROCESSES = 200, ROUNDS = 2000, BILLION = 1000000000 };

/* The same sequence twice. */
struct sample {
    struct ranks ranks;
    int plain[PROCESSES];
    int size;
};

static int position_in(const struct sample *sample, int process)
{
    for (int position = 0; position < sample->size; position++) {
        if (sample->plain[position] == process)
            return position;
    }
    return -1;
}

/* Appends as much of a random run as stays below `limit` and repeats nothing. */
static void append_random_run(struct sample *sample, struct random *random, int limit)
{
    int first = random_below(random, limit);
    int stride = random_between(random, 1, 4) * (random_below(random, 2) ? 1 : -1);
    int most = 1 << random_below(random, 7);
    int count = 0;
    for (int process = first; count < most; process += stride, count++) {
        if (process < 0 || process >= limit || position_in(sample, process) >= 0)
            break;
        sample->plain[sample->size++] = process;
    }
    ranks_append_run(&sample->ranks, first, stride, count);
}

static struct sample random_sample(struct random *random, int limit)
{
    struct sample sample = {0};
    int runs = limit > 0 ? random_below(random, 1 << random_between(random, 1, 6)) : 0;
    for (int i = 0; i < runs; i++)
        append_random_run(&sample, random, limit);
    return sample;
}

static void assert_holds(const struct ranks *ranks, const int *plain, int size)
{
    assert_int_equal(ranks->size, size);
    for (int position = 0; position < size; position++)
        assert_int_equal(ranks_at(ranks, position), plain[position]);
}

static void lookups_agree_with_an_array_as_the_sequence_grows(void **state)
{
    (void)state;
    struct random random = {test_seed()};
    for (int round = 0; round < ROUNDS / 50; round++) {
        struct sample sample = {0};
        for (int run = 0; run < 60; run++) {
            append_random_run(&sample, &random, PROCESSES);
            assert_holds(&sample.ranks, sample.plain, sample.size);
            for (int process = 0; process < PROCESSES; process++)
                assert_int_equal(ranks_find(&sample.ranks, process), position_in(&sample, process));
        }
        ranks_clear(&sample.ranks);
    }
}

static void evenly_spaced_processes_appended_singly_make_one_run(void **state)
{
    (void)state;
    struct ranks ranks = {0};
    for (int process = 3000; process >= 0; process -= 3)
        ranks_append(&ranks, process);
    assert_int_equal(ranks.run_count, 1);
    assert_int_equal(ranks.size, 1001);
    ranks_clear(&ranks);
    assert_int_equal(ranks.size, 0);
    assert_int_equal(ranks_find(&ranks, 0), -1);
}

static void assert_filtered(struct ranks *result, const struct sample *from, const struct sample *other,
                            bool keeps_common)
{
    int wanted[PROCESSES];
    int size = 0;
    for (int i = 0; i < from->size; i++) {
        if ((position_in(other, from->plain[i]) >= 0) == keeps_common)
            wanted[size++] = from->plain[i];
    }
    assert_holds(result, wanted, size);
    ranks_clear(result);
}

static void filters_agree_with_arrays(void **state)
{
    (void)state;
    struct random random = {test_seed()};
    for (int round = 0; round < ROUNDS; round++) {
        struct sample from = random_sample(&random, PROCESSES);
        struct sample other = random_sample(&random, PROCESSES);
        struct ranks result = {0};
        runs_keep_common(&from.ranks, &other.ranks, &result);
        assert_filtered(&result, &from, &other, true);
        runs_keep_others(&from.ranks, &other.ranks, &result);
        assert_filtered(&result, &from, &other, false);
        ranks_clear(&from.ranks);
        ranks_clear(&other.ranks);
    }
}

static void picking_agrees_with_arrays(void **state)
{
    (void)state;
    struct random random = {test_seed()};
    for (int round = 0; round < ROUNDS; round++) {
        struct sample from = random_sample(&random, PROCESSES);
        struct sample positions = random_sample(&random, from.size);
        int wanted[PROCESSES];
        for (int i = 0; i < positions.size; i++)
            wanted[i] = from.plain[positions.plain[i]];
        struct ranks result = {0};
        runs_pick(&from.ranks, &positions.ranks, &result);
        assert_holds(&result, wanted, positions.size);
        ranks_clear(&result);
        ranks_clear(&from.ranks);
        ranks_clear(&positions.ranks);
    }
}

static void equality_does_not_depend_on_where_runs_are_cut(void **state)
{
    (void)state;
    struct ranks whole = {0};
    struct ranks singly = {0};
    struct ranks reversed = {0};
    ranks_append(&whole, 9);
    ranks_append_run(&whole, 0, 1, 5);
    ranks_append(&reversed, 9);
    ranks_append_run(&reversed, 4, -1, 5);
    for (int position = 0; position < whole.size; position++)
        ranks_append(&singly, ranks_at(&whole, position));

    assert_int_not_equal(ranks_run_at(&whole, 0)->count, ranks_run_at(&singly, 0)->count);
    assert_true(runs_are_equal(&whole, &singly));
    assert_false(runs_are_equal(&whole, &reversed));
    ranks_clear(&whole);
    ranks_clear(&singly);
    ranks_clear(&reversed);
}

static void blocks_of_a_billion_processes_stay_a_few_runs(void **state)
{
    (void)state;
    struct ranks world = {0};
    struct ranks middle = {0};
    struct ranks rest = {0};
    ranks_append_run(&world, 0, 1, BILLION);
    ranks_append_run(&middle, 1000, 1, BILLION / 2);
    runs_keep_others(&world, &middle, &rest);

    assert_int_equal(rest.run_count, 2);
    assert_int_equal(rest.size, BILLION / 2);
    assert_int_equal(ranks_at(&rest, 1000), 1000 + BILLION / 2);
    assert_int_equal(ranks_find(&rest, BILLION - 1), BILLION / 2 - 1);
    ranks_clear(&world);
    ranks_clear(&middle);
    ranks_clear(&rest);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lookups_agree_with_an_array_as_the_sequence_grows),
        cmocka_unit_test(evenly_spaced_processes_appended_singly_make_one_run),
        cmocka_unit_test(filters_agree_with_arrays),
        cmocka_unit_test(picking_agrees_with_arrays),
        cmocka_unit_test(equality_does_not_depend_on_where_runs_are_cut),
        cmocka_unit_test(blocks_of_a_billion_processes_stay_a_few_runs),
    };
    print_message("SEED=%llu\n", (unsigned long long)test_seed());
    return cmocka_run_group_tests(tests, NULL, NULL);
}
