#include "msg/stall.h"

#include <sys/stat.h>

#include "base/clock.h"
#include "base/lock.h"
#include "boot/boot.h"
#include "msg/arrival.h"

enum { FETCH_AFTER_MILLISECONDS = 10, GROW_AFTER_SECONDS = 10 };

static bool is_posted;
static uint32_t relief_seen;
static bool (*inspector)(void);

static bool other_threads_could_act(void)
{
    /* The folder has a link for each thread, and two more. */
    struct stat tasks;
    return lock_is_on && (stat("/proc/self/task", &tasks) != 0 || tasks.st_nlink > 3);
}

static NOINLINE void post(const struct wait *wait)
{
    board_post_wait(job.slot, wait);
    is_posted = wait->kind != WAIT_NONE;
}

void stall_inspect_with(bool (*inspect)(void))
{
    inspector = inspect;
}

bool stall_review(struct condition *blocked_on, int64_t idle_nanoseconds)
{
    if (idle_nanoseconds >= FETCH_AFTER_MILLISECONDS * MILLISECOND) {
        arrival_fetch_parked();
        if (inspector && inspector()) {
            stall_end();
            return true;
        }
    }

    bool agent_can_judge = job.board->agent_pid && blocked_on && !other_threads_could_act();
    bool is_overdue = !agent_can_judge && idle_nanoseconds >= GROW_AFTER_SECONDS * SECOND;
    uint32_t relief = atomic_load(&job.slot->relief);
    bool is_asked = relief != relief_seen && is_posted;
    relief_seen = relief;
    if ((is_overdue || is_asked) && arrival_relieve_senders()) {
        stall_end();
        return true;
    }

    if (is_posted)
        return false;
    if (agent_can_judge) {
        struct wait wait = {.kind = WAIT_BLOCKED, .holds_parked_sends = arrival_any_parked()};
        blocked_on->describe(blocked_on, &wait);
        post(&wait);
    } else if (is_overdue) {
        post(&(struct wait){.kind = WAIT_STALLED});
    }
    return false;
}

void stall_end(void)
{
    if (unlikely(is_posted))
        post(&(struct wait){.kind = WAIT_NONE});
}
