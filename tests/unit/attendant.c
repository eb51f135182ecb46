/* The attendant, in a job of one rank that sends to itself. */
#include <pthread.h>
#include <signal.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/lock.h"
#include "mpi/comm/comm.h"
#include "mpi/world/world.h"
#include "msg/attendant.h"
#include "msg/doubt.h"
#include "msg/msg.h"
#include "msg/progress.h"
#include "support/unit.h"

enum { BYTES = 1 << 20 };

struct probe {
    struct task task;
    atomic_bool has_run;
    pthread_t thread;
    sigset_t blocked;
};

static void take_note(struct task *task)
{
    struct probe *probe = CONTAINER_OF(task, struct probe, task);
    probe->thread = pthread_self();
    pthread_sigmask(SIG_BLOCK, NULL, &probe->blocked);
    probe->has_run = true;
}

static void defer(struct probe *probe, void (*how)(struct task *))
{
    probe->task.run = take_note;
    list_init(&probe->task.link);
    lock_enter();
    how(&probe->task);
    lock_leave();
}

/* As a program that computes: it makes no progress itself. */
static bool comes_true(atomic_bool *flag, int milliseconds)
{
    for (int i = 0; i < milliseconds && !*flag; i++)
        usleep(1000);
    return *flag;
}

static int hire(void **state)
{
    lock_enter();
    *state = attendant_hire();
    lock_leave();
    return *state != NULL;
}

static int dismiss(void **state)
{
    (void)state;
    lock_enter();
    attendant_dismiss();
    lock_leave();
    return 0;
}

/* As when an error handler makes a window. It comes first, while the lock is still off. */
TEST(a_call_whose_callback_hires_it_goes_on_under_the_lock)
{
    struct probe probe = {0};
    bool was_locked = lock_is_on;
    assert_false(was_locked);
    assert_int_equal(hire(state), 0);
    lock_catch_up(was_locked);
    defer(&probe, progress_defer);
    assert_false(comes_true(&probe.has_run, 30));
    lock_leave();
    assert_true(comes_true(&probe.has_run, 20000));
}

static void set_flag(struct request *request)
{
    *(atomic_bool *)request->listener = true;
}

TEST(a_message_arrives_while_the_program_is_away)
{
    static char sent[BYTES], received[BYTES];
    struct team team = {.context = CONTEXT_SELF, .targets = &comm_self.group->ranks};
    team.owner = &comm_self.object;
    atomic_bool has_arrived = false;
    sent[BYTES - 1] = 7;
    lock_enter();
    struct request *receive = msg_irecv(&team, 0, 1, &(struct buffer){received, BYTES, datatype_byte});
    struct request *send =
        msg_isend(&team, 0, 1, &(struct buffer){sent, BYTES, datatype_byte}, SEND_STANDARD);
    request_listen(receive, set_flag, &has_arrived);
    lock_leave();

    assert_true(comes_true(&has_arrived, 20000));
    assert_int_equal(received[BYTES - 1], 7);
    lock_enter();
    assert_null(request_finish(send, NULL));
    assert_null(request_finish(receive, NULL));
    lock_leave();
}

TEST(it_takes_no_signal_but_faults_and_raises_no_doubt)
{
    struct probe probe = {0};
    defer(&probe, progress_defer);
    assert_true(comes_true(&probe.has_run, 20000));
    assert_false(pthread_equal(probe.thread, pthread_self()));
    assert_true(sigismember(&probe.blocked, SIGALRM) && sigismember(&probe.blocked, SIGTERM));
    assert_false(sigismember(&probe.blocked, SIGSEGV));
    assert_false(doubt_of_threads());
}

TEST(it_leaves_the_programs_functions_to_the_program)
{
    struct probe reserved = {0}, later = {0};
    defer(&reserved, progress_defer_to_program);
    defer(&later, progress_defer);
    assert_true(comes_true(&later.has_run, 20000));
    assert_false(reserved.has_run);
    lock_enter();
    progress_poll();
    lock_leave();
    assert_true(reserved.has_run && pthread_equal(reserved.thread, pthread_self()));
}

TEST(it_sleeps_when_nothing_arrives)
{
    struct rusage before, after;
    int64_t used = -clock();
    getrusage(RUSAGE_SELF, &before);
    usleep(200000);
    getrusage(RUSAGE_SELF, &after);
    used += clock();
    assert_in_range(after.ru_nvcsw - before.ru_nvcsw, 1, 40);
    assert_in_range(used, 0, CLOCKS_PER_SEC / 50);
}

TEST(it_does_nothing_once_dismissed)
{
    struct probe probe = {0};
    defer(&probe, progress_defer);
    assert_false(comes_true(&probe.has_run, 30));
    assert_int_equal(hire(state), 0);
    assert_true(comes_true(&probe.has_run, 20000));
}

TEST(it_ends_with_the_library_though_still_hired)
{
    lock_enter();
    assert_null(world_finalize());
    lock_leave();
    assert_false(attendant_exists());
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(a_call_whose_callback_hires_it_goes_on_under_the_lock, dismiss),
        cmocka_unit_test_setup_teardown(a_message_arrives_while_the_program_is_away, hire, dismiss),
        cmocka_unit_test_setup_teardown(it_takes_no_signal_but_faults_and_raises_no_doubt, hire, dismiss),
        cmocka_unit_test_setup_teardown(it_leaves_the_programs_functions_to_the_program, hire, dismiss),
        cmocka_unit_test_setup_teardown(it_sleeps_when_nothing_arrives, hire, dismiss),
        cmocka_unit_test(it_does_nothing_once_dismissed),
        cmocka_unit_test(it_ends_with_the_library_though_still_hired),
    };
    return world_init() ? 1 : cmocka_run_group_tests(tests, NULL, NULL);
}
