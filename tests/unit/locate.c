/* Finding the lines at which other processes stand, through the real tracer. */
#include "launch/trace/locate.h"

#include <string.h>
#include <sys/epoll.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <linux/perf_event.h>

#include "base/clock.h"
#include "launch/loop.h"
#include "support/unit.h"

/* A sample can miss, as when the child gets no core in time. */
enum { ATTEMPTS = 100 };

static void stop_loop(void *context)
{
    (void)context;
    event_base_loopbreak(loop);
}

static void ask(struct whereabouts *questions, int count)
{
    locate_all(questions, count, 20 * SECOND, stop_loop, NULL);
    event_base_dispatch(loop);
}

static __attribute__((noinline)) struct whereabouts own_call(void)
{
    return (struct whereabouts){.pid = getpid(), .return_address = (uintptr_t)__builtin_return_address(0)};
}

static pid_t start_child(void (*life)(void))
{
    pid_t child = fork();
    if (child == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        prctl(PR_SET_PTRACER, getppid());
        life();
    }
    return child;
}

/* The child must have been alive until now. */
static void end_child(pid_t child)
{
    int status = 0;
    kill(child, SIGKILL);
    waitpid(child, &status, 0);
    assert_int_equal(status, SIGKILL);
}

static void assert_is_found_in(void (*life)(void), const char *function)
{
    struct whereabouts question = {.pid = start_child(life)};
    for (int i = 0; i < ATTEMPTS && strcmp(question.place.function, function) != 0; i++)
        ask(&question, 1);
    end_child(question.pid);
    assert_string_equal(question.place.function, function);
    assert_string_equal(question.place.file, "locate.c");
}

/* Any signal or stop would end this wait with EINTR. */
static __attribute__((noinline)) void wait_undisturbed(void)
{
    epoll_wait(epoll_create1(0), &(struct epoll_event){0}, 1, -1);
    _exit(1);
}

static __attribute__((noinline)) void compute(void)
{
    for (volatile unsigned turns = 0;; turns++)
        continue;
}

static void a_return_address_gives_the_line_of_the_call_in_each_process(void **state)
{
    (void)state;
    int line = __LINE__ + 1;
    struct whereabouts own = own_call();
    struct whereabouts questions[] = {own, own};
    questions[1].pid = start_child(wait_undisturbed);
    ask(questions, 2);
    end_child(questions[1].pid);
    for (int i = 0; i < 2; i++) {
        assert_true(questions[i].is_known);
        assert_string_equal(questions[i].place.function, __func__);
        assert_int_equal(questions[i].place.line, line);
    }
}

static void a_dead_process_and_a_wild_address_stay_unknown(void **state)
{
    (void)state;
    struct whereabouts questions[] = {{.pid = start_child(wait_undisturbed)},
                                      {.pid = getpid(), .return_address = 8}};
    end_child(questions[0].pid);
    ask(questions, 2);
    assert_false(questions[0].is_known);
    assert_false(questions[1].is_known);
}

static void a_sleeping_process_is_found_and_not_woken(void **state)
{
    (void)state;
#ifdef __aarch64__
    skip(); /* the caller of a system call's wrapper is in a register that the kernel does not show */
#endif
    assert_is_found_in(wait_undisturbed, "wait_undisturbed");
}

static void a_computing_process_is_found(void **state)
{
    (void)state;
    struct perf_event_attr timer = {.type = PERF_TYPE_SOFTWARE, .size = sizeof timer, .exclude_kernel = true};
    int fd = (int)syscall(SYS_perf_event_open, &timer, 0, -1, -1, 0);
    if (fd < 0)
        skip();
    close(fd);
    assert_is_found_in(compute, "compute");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_return_address_gives_the_line_of_the_call_in_each_process),
        cmocka_unit_test(a_dead_process_and_a_wild_address_stay_unknown),
        cmocka_unit_test(a_sleeping_process_is_found_and_not_woken),
        cmocka_unit_test(a_computing_process_is_found),
    };
    loop_open(LOOP_MANY_DESCRIPTORS);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
