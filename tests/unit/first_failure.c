/* Of the failures that reach an agent, a relay or the launcher, the right one leads. */
#include <signal.h>

#include "base/clock.h"
#include "launch/failure.h"
#include "support/unit.h"

static struct failure death(int rank, int signal, int64_t age)
{
    struct failure failure;
    assert_true(failure_of_exit(rank, signal, RANK_INITIALIZED, &failure));
    failure.age = age;
    return failure;
}

static bool leads(struct failure_filter *filter, struct failure failure)
{
    return failure_takes_lead(filter, &failure);
}

TEST(the_first_to_begin_leads_though_it_is_told_later)
{
    struct failure_filter filter = {0};
    assert_true(leads(&filter, death(3, SIGABRT, 0)));
    assert_false(leads(&filter, death(2, SIGABRT, 0)));
    assert_true(leads(&filter, death(1, SIGSEGV, 1000 * SECOND)));
    assert_false(leads(&filter, death(0, SIGSEGV, 500 * SECOND)));
}

TEST(an_echo_yields_to_its_cause_in_either_order)
{
    struct failure echo = failure_of_abort(0, 1, &(struct error){.cause = "network-failure"});
    struct failure_filter filter = {0};
    assert_true(leads(&filter, echo));
    assert_false(leads(&filter, echo));
    assert_true(leads(&filter, failure_of_lost_host("nid0002")));
    echo.age = 1000 * SECOND;
    assert_false(leads(&filter, echo));
}

TEST(a_failure_that_ends_the_job_is_news_though_it_does_not_lead)
{
    struct failure late = death(0, SIGSEGV, 0);
    late.is_after_finalize = true;
    struct failure fatal = death(1, SIGSEGV, 0);
    struct failure_filter filter = {0};
    assert_true(failure_is_news(&filter, &late));
    assert_false(failure_is_news(&filter, &late));
    assert_true(failure_is_news(&filter, &fatal));
    assert_false(failure_is_news(&filter, &fatal));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_first_to_begin_leads_though_it_is_told_later),
        cmocka_unit_test(an_echo_yields_to_its_cause_in_either_order),
        cmocka_unit_test(a_failure_that_ends_the_job_is_news_though_it_does_not_lead),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
