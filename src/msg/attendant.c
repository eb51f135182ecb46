#include "msg/attendant.h"

#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/lock.h"
#include "base/numbers.h"
#include "base/thread.h"
#include "boot/boot.h"
#include "msg/progress.h"

enum {
    /* The attendant takes over when the program has made no progress for a whole pause. */
    SHORTEST_PAUSE_MICROSECONDS = 250,
    LONGEST_PAUSE_MICROSECONDS = 4000,
    LINGER_MICROSECONDS = 20, /* of spinning after work, on a core that the program wants */
    SHORTEST_NAP_MILLISECONDS = 10,
    LONGEST_NAP_MILLISECONDS = 100,
    RESERVE_SECONDS = 3600,
};

static enum {
    POST_NONE,    /* there is no thread */
    POST_RESERVE, /* asleep on `pager`: it is not hired, or the program itself sleeps in the library */
    POST_STANDBY, /* it looks now and then whether the program still makes progress */
    POST_DUTY,    /* it makes progress, and sleeps on the rank's bell */
    POST_LEAVING,
} post;

static pthread_t thread;
static pid_t employer;
static int hires;
static atomic_bool program_was_in; /* since the attendant last looked */

/* Only its bell is used. The rank's own bell stays silent off duty, or every sender would pay for a ring. */
static struct board_slot pager;

static void call_to_standby(void)
{
    if (post == POST_DUTY)
        board_wake(job.slot);
    else if (post == POST_RESERVE)
        board_ring(&pager);
    else
        return;
    post = POST_STANDBY;
}

void attendant_relieve(void)
{
    atomic_store_explicit(&program_was_in, true, memory_order_relaxed);
    if (hires > 0)
        call_to_standby();
}

static void stay_in_reserve(void)
{
    uint32_t armed = board_arm(&pager);
    int depth = lock_suspend();
    board_sleep(&pager, armed, RESERVE_SECONDS * SECOND);
    lock_resume(depth);
}

/* It takes no lock to look, which would hold up a program that is busy communicating. */
static void stand_by(void)
{
    uint32_t armed = board_arm(&pager);
    int depth = lock_suspend();
    int64_t pause = SHORTEST_PAUSE_MICROSECONDS * MICROSECOND;
    do {
        atomic_store_explicit(&program_was_in, false, memory_order_relaxed);
        board_sleep(&pager, armed, pause);
        pause = smaller(2 * pause, LONGEST_PAUSE_MICROSECONDS * MICROSECOND);
    } while (atomic_load_explicit(&program_was_in, memory_order_relaxed) && board_is_armed(&pager));
    lock_resume(depth);

    if (post != POST_STANDBY || atomic_load_explicit(&program_was_in, memory_order_relaxed))
        return;
    post = hires == 0 || progress_has_sleepers() ? POST_RESERVE : POST_DUTY;
}

static void do_duty(void)
{
    int64_t worked_at = 0;
    int64_t idle_since = clock_now();
    while (post == POST_DUTY) {
        int64_t now = clock_now();
        bool lingers = now - worked_at < LINGER_MICROSECONDS * MICROSECOND;
        int64_t nap = clamp(now - idle_since, SHORTEST_NAP_MILLISECONDS * MILLISECOND,
                            LONGEST_NAP_MILLISECONDS * MILLISECOND);
        if (progress_attend(lingers ? 0 : nap))
            worked_at = idle_since = clock_now();
    }
}

static void *attend(void *unused)
{
    pthread_setname_np(pthread_self(), "keel-attendant");
    lock_acquire();
    while (post != POST_LEAVING) {
        if (post == POST_RESERVE)
            stay_in_reserve();
        else if (post == POST_STANDBY)
            stand_by();
        else
            do_duty();
    }
    lock_release();
    return unused;
}

/* A program that exits without MPI_Finalize runs the destructors of the network's library. */
static void leave_at_exit(void)
{
    if (getpid() != employer || pthread_equal(pthread_self(), thread))
        return;
    lock_enter();
    attendant_teardown();
    lock_leave();
}

static struct error *start_thread(void)
{
    lock_switch_on_for_library();
    int failure = thread_start_unsignalled(&thread, attend, NULL);
    if (failure)
        return error_of_task(MPI_ERR_OTHER, failure,
                             "cannot start the thread that serves other ranks while this one computes");
    if (!employer)
        atexit(leave_at_exit);
    employer = getpid();
    post = POST_STANDBY;
    return NULL;
}

struct error *attendant_hire(void)
{
    struct error *error = post == POST_NONE ? start_thread() : NULL;
    if (error)
        return error;
    hires++;
    call_to_standby();
    return NULL;
}

void attendant_dismiss(void)
{
    if (--hires == 0 && post == POST_DUTY)
        call_to_standby();
}

bool attendant_exists(void)
{
    return post != POST_NONE;
}

void attendant_teardown(void)
{
    if (post == POST_NONE || post == POST_LEAVING)
        return;
    post = POST_LEAVING;
    board_ring(&pager);
    board_wake(job.slot);
    int depth = lock_suspend();
    pthread_join(thread, NULL);
    lock_resume(depth);
    post = POST_NONE;
}
