#include "base/lock.h"

#include <pthread.h>
#include <stdatomic.h>

#include "base/wrap.h"

bool lock_is_on;
bool lock_serves_program;
struct call_site call_site;
const void *(*call_site_redirect)(const void *return_address);

static pthread_mutex_t mutex = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP;
static atomic_int contenders;
static unsigned acquisitions = WRAP_START;
/* In the default model, each use from a shared library is a call. In this one, dlopen() must fit all of the
 * library's thread-local data into a small reserve that every library of the process shares. */
static _Thread_local int entries __attribute__((tls_model("initial-exec")));
static _Thread_local struct call_site suspended_call;

/* A child of fork() may ask for its rank, and has none of the other threads that held or wanted the lock. */
static void renew_in_child(void)
{
    mutex = (pthread_mutex_t)PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP;
    contenders = 0;
    if (entries > 0)
        pthread_mutex_lock(&mutex);
}

__attribute__((constructor)) static void watch_for_forks(void)
{
    pthread_atfork(NULL, NULL, renew_in_child);
}

void lock_switch_on_for_library(void)
{
    if (entries == 0)
        lock_acquire();
    if (!lock_is_on)
        lock_is_on = true;
}

void lock_switch_on(void)
{
    lock_switch_on_for_library();
    lock_serves_program = true;
}

void lock_catch_up(bool was_on)
{
    if (lock_is_on && !was_on && entries == 0)
        lock_acquire();
}

NOINLINE void lock_acquire(void)
{
    if (entries++ > 0)
        return;
    if (pthread_mutex_trylock(&mutex) != 0) {
        atomic_fetch_add_explicit(&contenders, 1, memory_order_relaxed);
        pthread_mutex_lock(&mutex);
        atomic_fetch_sub_explicit(&contenders, 1, memory_order_relaxed);
    }
    acquisitions++;
}

NOINLINE void lock_release(void)
{
    /* There is no entry for what began before the lock was switched on. */
    if (entries > 0 && --entries == 0)
        pthread_mutex_unlock(&mutex);
}

int lock_suspend(void)
{
    if (!lock_is_on)
        return 0;
    int depth = entries;
    entries = 1;
    suspended_call = call_site;
    lock_release();
    return depth;
}

void lock_resume(int depth)
{
    if (!lock_is_on)
        return;
    lock_acquire();
    entries = depth;
    call_site = suspended_call;
}

struct excursion lock_step_out(void)
{
    struct excursion excursion = {lock_is_on, 0, call_site};
    if (entries > 0)
        excursion.depth = lock_suspend();
    return excursion;
}

void lock_step_in(struct excursion excursion)
{
    if (excursion.depth > 0)
        lock_resume(excursion.depth);
    else
        lock_catch_up(excursion.was_on);
    call_site = excursion.call;
}

bool lock_is_wanted(void)
{
    return atomic_load_explicit(&contenders, memory_order_relaxed) > 0;
}

unsigned lock_count_acquisitions(void)
{
    return acquisitions;
}
