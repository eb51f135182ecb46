/* The minder never keeps a process from exiting. A process has one minder, so each case has its own. */
#include "transport/net/minder.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "support/unit.h"

enum { CHOSEN_STATUS = 7, PATIENCE_SECONDS = 20 };

static atomic_int chores_begun, chores_ended;

static void expect_exit(void (*run)(void))
{
    fflush(NULL);
    pid_t child = fork();
    if (child == 0) {
        alarm(PATIENCE_SECONDS);
        run();
    }
    int status = 0;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_true(WIFEXITED(status));
    assert_int_equal(WEXITSTATUS(status), CHOSEN_STATUS);
}

static void lend_for(void (*chore)(void))
{
    if (!minder_set_alarm(50 * MICROSECOND, chore))
        _exit(1);
    minder_lend();
}

static void exit_as_chosen(void)
{
    exit(CHOSEN_STATUS);
}

static void exit_in_a_chore(void)
{
    lend_for(exit_as_chosen);
    pause();
}

/* As does a program's handler of SIGSEGV, for a fault in the network's library. */
TEST(the_minder_itself_may_exit)
{
    expect_exit(exit_in_a_chore);
}

static void take_a_while(void)
{
    chores_begun++;
    usleep(2000);
    chores_ended++;
}

/* It stands for the destructors of the network's library. */
static void check_that_chores_are_over(void)
{
    int ended = chores_ended;
    usleep(5000);
    if (chores_begun != ended)
        _exit(1);
}

static void *exit_during_a_chore(void *unused)
{
    while (chores_begun == 0)
        sched_yield();
    exit_as_chosen();
    return unused;
}

static void lend_while_another_thread_exits(void)
{
    atexit(check_that_chores_are_over);
    lend_for(take_a_while);
    pthread_t other;
    pthread_create(&other, NULL, exit_during_a_chore, NULL);
    for (;;) {
        minder_take_back();
        minder_lend();
    }
}

TEST(another_thread_may_exit_while_the_program_goes_on_lending)
{
    expect_exit(lend_while_another_thread_exits);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_minder_itself_may_exit),
        cmocka_unit_test(another_thread_may_exit_while_the_program_goes_on_lending),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
