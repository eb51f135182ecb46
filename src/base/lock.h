/* lock.h - the library's one lock, which is on only under MPI_THREAD_MULTIPLE or with an attendant.
 *
 * A binding holds it for a whole call, so the code below the bindings is written as for one thread. Other
 * threads get in at two kinds of place only: inside a wait (msg/progress.h), and inside a callback to the
 * program that steps out or itself waits. A callback may call MPI, so the holder may enter again.
 */
#pragma once

#include <stdbool.h>

#include "base/call_site.h"
#include "base/compiler.h"

extern bool lock_is_on;
extern bool lock_serves_program; /* several of its threads may be in the library */

/* These switch the lock on, unless it is. The caller then holds it. Any other thread in the library
 * must be doing the same. */
void lock_switch_on(void);
void lock_switch_on_for_library(void);

/* After a callback in which the program may call MPI, given `lock_is_on` as it was before. If such a call has
 * switched the lock on, the present one has yet to take it. */
void lock_catch_up(bool was_on);

void lock_acquire(void);
void lock_release(void);

static inline void lock_enter(void)
{
    if (unlikely(lock_is_on))
        lock_acquire();
}

static inline void lock_leave(void)
{
    if (unlikely(lock_is_on))
        lock_release();
}

/* Lets go however often the caller has entered. The result is for lock_resume(). */
int lock_suspend(void);
void lock_resume(int depth);

/* Around a callback that may wait for other threads of the program, or never return. */
struct excursion {
    bool was_on;
    int depth;
    struct call_site call;
};

struct excursion lock_step_out(void);
void lock_step_in(struct excursion excursion);

/* Whether another thread is waiting to enter. */
bool lock_is_wanted(void);

/* For the holder. The count wraps. */
unsigned lock_count_acquisitions(void);
