/* Which ranks can go on: known shapes, and random snapshots against the definition applied naively. */
#include "launch/waitgraph.h"

#include <stdlib.h>

#include "base/clock.h"
#include "support/random.h"
#include "support/unit.h"

enum { MOST_RANDOM_RANKS = 40, ROUNDS = 5000, MILLION = 1000000 };

static const struct criterion relief = {.kind = CRITERION_RELIEF};
static const struct waiter running = {.wait.kind = WAIT_NONE};

static struct waiter blocked_on(int first, int last)
{
    struct waiter waiter = {.wait = {.kind = WAIT_BLOCKED, .holds_parked_sends = true}};
    wait_add_span(&waiter.wait, first, last);
    return waiter;
}

TEST(a_cycle_needs_relief_even_beside_a_running_rank)
{
    struct waiter ranks[] = {blocked_on(1, 1), blocked_on(0, 0), running};
    ranks[1].wait.holds_parked_sends = false;
    waitgraph_mark_live(ranks, 3, relief);
    assert_true(waitgraph_needs_relief(&ranks[0]));
    assert_false(waitgraph_needs_relief(&ranks[1]));
    assert_false(waitgraph_needs_relief(&ranks[2]));
}

TEST(waiting_through_others_for_a_slow_rank_needs_none)
{
    struct waiter ranks[] = {blocked_on(1, 1), blocked_on(0, 2), blocked_on(3, 3), running};
    waitgraph_mark_live(ranks, 4, relief);
    for (int rank = 0; rank < 4; rank++)
        assert_false(waitgraph_needs_relief(&ranks[rank]));
}

TEST(neither_itself_nor_a_gone_or_stalled_rank_keeps_a_rank_live)
{
    struct waiter ranks[] = {blocked_on(0, 2), {.is_gone = true}, {.wait.kind = WAIT_STALLED}};
    waitgraph_mark_live(ranks, 3, relief);
    assert_true(waitgraph_needs_relief(&ranks[0]));
}

TEST(a_wait_for_another_job_needs_relief_only_when_it_has_stalled)
{
    struct waiter ranks[] = {blocked_on(2, 2), blocked_on(0, 0)};
    ranks[0].wait.patience = STALLED_AFTER_SECONDS * SECOND;
    waitgraph_mark_live(ranks, 2, relief);
    assert_false(waitgraph_needs_relief(&ranks[0]));
    ranks[0].quiet_for = STALLED_AFTER_SECONDS * SECOND;
    waitgraph_mark_live(ranks, 2, relief);
    assert_true(waitgraph_needs_relief(&ranks[0]));
}

static struct waiter random_waiter(struct random *random, int count)
{
    int dice = random_below(random, 20);
    if (dice < 3)
        return (struct waiter){.wait.kind = dice == 0 ? WAIT_STALLED : WAIT_NONE, .is_gone = dice == 1};
    struct waiter waiter = {.wait.kind = WAIT_BLOCKED};
    for (int spans = random_below(random, 3); spans > 0; spans--) {
        int first = random_below(random, count);
        int length = random_below(random, 8) == 0 ? random_below(random, count) : 0;
        wait_add_span(&waiter.wait, first, first + length);
    }
    return waiter;
}

static bool is_live_by_definition(const struct waiter *waiter, const bool *live, int count)
{
    for (int i = 0; i < waiter->wait.awaited.span_count; i++) {
        for (int rank = waiter->wait.awaited.spans[i].first; rank <= waiter->wait.awaited.spans[i].last;
             rank++) {
            if (rank < count && live[rank])
                return true;
        }
    }
    return waiter->wait.kind == WAIT_NONE && !waiter->is_gone;
}

TEST(random_snapshots_agree_with_the_definition)
{
    struct random random = {test_seed()};
    for (int round = 0; round < ROUNDS; round++) {
        int count = random_between(&random, 1, MOST_RANDOM_RANKS);
        struct waiter ranks[MOST_RANDOM_RANKS] = {0};
        bool live[MOST_RANDOM_RANKS] = {false};
        for (int rank = 0; rank < count; rank++)
            ranks[rank] = random_waiter(&random, count);
        for (int step = 0; step < count * count; step++)
            live[step % count] = is_live_by_definition(&ranks[step % count], live, count);
        waitgraph_mark_live(ranks, count, relief);
        for (int rank = 0; rank < count; rank++)
            assert_int_equal(ranks[rank].is_live, live[rank]);
    }
}

/* Half of them form a chain, and half wait for all of that chain: quadratic work would never finish. */
TEST(a_million_ranks_are_in_reach)
{
    struct waiter *ranks = calloc(MILLION, sizeof *ranks);
    for (int rank = 0; rank < MILLION - 1; rank++)
        ranks[rank] =
            rank < MILLION / 2 ? blocked_on(MILLION / 2, MILLION - 2) : blocked_on(rank + 1, rank + 1);
    waitgraph_mark_live(ranks, MILLION, relief);
    assert_true(ranks[0].is_live && ranks[MILLION / 2].is_live);
    free(ranks);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_cycle_needs_relief_even_beside_a_running_rank),
        cmocka_unit_test(waiting_through_others_for_a_slow_rank_needs_none),
        cmocka_unit_test(neither_itself_nor_a_gone_or_stalled_rank_keeps_a_rank_live),
        cmocka_unit_test(a_wait_for_another_job_needs_relief_only_when_it_has_stalled),
        cmocka_unit_test(random_snapshots_agree_with_the_definition),
        cmocka_unit_test(a_million_ranks_are_in_reach),
    };
    print_message("SEED=%llu\n", (unsigned long long)test_seed());
    return cmocka_run_group_tests(tests, NULL, NULL);
}
