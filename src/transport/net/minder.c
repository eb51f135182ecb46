#include "transport/net/minder.h"

#include <errno.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/compiler.h"
#include "base/thread.h"

enum custody { CUSTODY_KEPT, CUSTODY_LENT, CUSTODY_IN_USE, CUSTODY_OVER };

static _Atomic enum custody custody;
static enum { THREAD_UNTRIED, THREAD_RUNNING, THREAD_GONE } life;
static atomic_bool is_exiting;
static pthread_t thread;
static pid_t employer;
static int timer = -1;
static void (*pending_chore)(void); /* NULL while no alarm is set */

/* It repeats, since it may go off at a moment when the transport is not lent. 0 stops it. */
static void set_timer(int64_t nanoseconds)
{
    struct timespec period = {.tv_nsec = nanoseconds};
    timerfd_settime(timer, 0, &(struct itimerspec){.it_interval = period, .it_value = period}, NULL);
}

static void *mind(void *unused)
{
    pthread_setname_np(pthread_self(), "keel-minder");
    enum custody found = CUSTODY_KEPT;
    while (found != CUSTODY_OVER) {
        uint64_t expiries = 0;
        if (TEMP_FAILURE_RETRY(read(timer, &expiries, sizeof expiries)) < 0)
            break;
        found = CUSTODY_LENT;
        if (!atomic_compare_exchange_strong(&custody, &found, CUSTODY_IN_USE))
            continue;
        if (pending_chore && !is_exiting)
            pending_chore();
        atomic_store_explicit(&custody, CUSTODY_KEPT, memory_order_release);
    }
    return unused;
}

/* A program that exits without MPI_Finalize runs the destructors of the network's library, so chores must be
 * over by then. Any thread may exit, even while another goes on lending, so this leaves `custody` alone. */
static void end_chores_at_exit(void)
{
    is_exiting = true;
    if (getpid() != employer || pthread_equal(pthread_self(), thread))
        return;
    while (atomic_load(&custody) == CUSTODY_IN_USE)
        sched_yield();
}

static COLD void start_thread(void)
{
    life = THREAD_GONE;
    timer = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC);
    if (timer < 0)
        return;
    if (thread_start_unsignalled(&thread, mind, NULL) != 0) {
        close(timer);
        return;
    }
    life = THREAD_RUNNING;
    employer = getpid();
    atexit(end_chores_at_exit);
}

bool minder_set_alarm(int64_t nanoseconds, void (*chore)(void))
{
    if (unlikely(life == THREAD_UNTRIED))
        start_thread();
    if (life != THREAD_RUNNING || is_exiting)
        return false;
    pending_chore = chore;
    set_timer(nanoseconds);
    return true;
}

void minder_cancel_alarm(void)
{
    if (pending_chore)
        set_timer(0);
    pending_chore = NULL;
}

void minder_lend(void)
{
    atomic_store_explicit(&custody, CUSTODY_LENT, memory_order_release);
}

void minder_take_back(void)
{
    while (unlikely(atomic_load_explicit(&custody, memory_order_acquire) != CUSTODY_KEPT)) {
        enum custody found = CUSTODY_LENT;
        if (atomic_compare_exchange_strong(&custody, &found, CUSTODY_KEPT) || found == CUSTODY_OVER)
            return;
        sched_yield();
    }
}

bool minder_exists(void)
{
    return life == THREAD_RUNNING;
}

void minder_teardown(void)
{
    if (life != THREAD_RUNNING)
        return;
    minder_take_back();
    life = THREAD_GONE;
    pending_chore = NULL;
    atomic_store(&custody, CUSTODY_OVER);
    set_timer(MICROSECOND);
    pthread_join(thread, NULL);
    close(timer);
}
