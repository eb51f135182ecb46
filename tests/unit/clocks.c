/* Telling a faulty clock from a slow one and from a process that is preempted, on made-up clocks. */
#include <string.h>

#include "base/clock.h"
#include "doctor/check/clocks.h"
#include "support/unit.h"

static struct made_up_clock {
    int64_t step, cost;
    int pause_every; /* readings, after which 5 ms go by */
    int slip_every;  /* readings, after which it is set back by 1 ms */
    int slips_left;
    int64_t now, readings;
} made_up;

static int64_t read_made_up(void)
{
    made_up.readings++;
    made_up.now += made_up.cost;
    if (made_up.pause_every && made_up.readings % made_up.pause_every == 0)
        made_up.now += 5 * MILLISECOND;
    if (made_up.slips_left > 0 && made_up.readings % made_up.slip_every == 0) {
        made_up.slips_left--;
        made_up.now -= MILLISECOND;
    }
    return (SECOND + made_up.now) / made_up.step * made_up.step;
}

/* Empty for a sound clock. */
static const char *verdict_on(struct made_up_clock clock)
{
    static struct findings findings;
    findings = (struct findings){0};
    made_up = clock;
    struct clock_facts facts = clocks_measure_one(read_made_up);
    clocks_judge((struct clock_facts[]){facts, facts}, &findings);
    return findings.list[0].measured;
}

TEST(a_coarse_clock_is_named_with_its_step_even_if_the_process_is_preempted)
{
    const char *expected = "the monotonic clock advances in steps of 10 us";
    assert_string_equal(verdict_on((struct made_up_clock){.step = 10000, .cost = 30}), expected);
    assert_string_equal(verdict_on((struct made_up_clock){.step = 10000, .cost = 30, .pause_every = 700}),
                        expected);
}

TEST(a_clock_that_ticks_in_milliseconds_is_watched_for_a_few_ticks_only)
{
    assert_non_null(
        strstr(verdict_on((struct made_up_clock){.step = 4 * MILLISECOND, .cost = 30}), "of 4 ms"));
    assert_in_range(made_up.now, 4 * MILLISECOND, 30 * MILLISECOND);
}

TEST(no_amount_of_preemption_makes_a_fine_clock_look_coarse)
{
    for (int every = 1; every < 50; every++) {
        assert_string_equal(verdict_on((struct made_up_clock){.step = 1, .cost = 30, .pause_every = every}),
                            "");
        assert_string_equal(verdict_on((struct made_up_clock){.step = 40, .cost = 15, .pause_every = every}),
                            "");
    }
}

TEST(a_clock_that_is_slow_to_read_or_ticks_at_one_megahertz_is_not_coarse)
{
    assert_string_equal(verdict_on((struct made_up_clock){.step = 1, .cost = 20000}), "");
    assert_int_equal(clocks_measure_one(read_made_up).cost, 20000);
    assert_string_equal(verdict_on((struct made_up_clock){.step = 1000, .cost = 30}), "");
}

TEST(a_clock_that_stands_still_does_not_hang_the_check)
{
    assert_string_equal(verdict_on((struct made_up_clock){.step = 1}), "the monotonic clock stands still");
}

TEST(a_clock_that_is_set_back_once_is_forgiven_but_not_one_that_keeps_slipping)
{
    struct made_up_clock clock = {.step = 1, .cost = 30, .slip_every = 10, .slips_left = 1};
    assert_string_equal(verdict_on(clock), "");
    clock.slips_left = 1000;
    assert_string_equal(verdict_on(clock), "the monotonic clock runs backwards, by up to 1 ms");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_coarse_clock_is_named_with_its_step_even_if_the_process_is_preempted),
        cmocka_unit_test(a_clock_that_ticks_in_milliseconds_is_watched_for_a_few_ticks_only),
        cmocka_unit_test(no_amount_of_preemption_makes_a_fine_clock_look_coarse),
        cmocka_unit_test(a_clock_that_is_slow_to_read_or_ticks_at_one_megahertz_is_not_coarse),
        cmocka_unit_test(a_clock_that_stands_still_does_not_hang_the_check),
        cmocka_unit_test(a_clock_that_is_set_back_once_is_forgiven_but_not_one_that_keeps_slipping),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
