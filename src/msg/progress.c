#include "msg/progress.h"

#include <sched.h>

#include "base/clock.h"
#include "base/lock.h"
#include "base/numbers.h"
#include "base/settings.h"
#include "boot/boot.h"
#include "msg/attendant.h"
#include "msg/bulletin.h"
#include "msg/outflow.h"
#include "msg/stall.h"
#include "transport/transports.h"

enum {
    ROUNDS_PER_LOOK_AT_CLOCK = 64,
    TESTS_PER_LOOK_AT_CLOCK = 128,
    SELFISH_MICROSECONDS = 30, /* of spinning, before offering the core to others */
    /* A yield that takes this long went to a process with real work. A sleeper gets the core back from such
     * a one as soon as it is woken, and a yielder does not; so for a while the rank sleeps instead. */
    SLOW_YIELD_MICROSECONDS = 1000,
    TURN_MICROSECONDS = 100, /* allowed on top for each neighbour that may share the core */
    SHUN_YIELD_MILLISECONDS = 20,
    FIRST_NAP_MILLISECONDS = 10,
    LONGEST_NAP_MILLISECONDS = 1000,
};

/* A stretch of time in which nothing has moved. */
struct lull {
    uint32_t rounds;
    int64_t since; /* 0 until the first look at the clock */
};

enum runner { RUNNER_PROGRAM, RUNNER_ATTENDANT };

static struct list tasks = {&tasks, &tasks};
static struct list tasks_for_program = {&tasks_for_program, &tasks_for_program};
static struct lull polling_lull;
static int64_t shun_yield_until;
static int sleepers;
static bool is_yield_welcome; /* the last one let another of the program's threads use the library */

void progress_defer(struct task *task)
{
    if (list_is_empty(&task->link))
        list_append(&tasks, &task->link);
    if (unlikely(lock_is_on))
        board_wake(job.slot);
}

static void run_first_of(struct list *list)
{
    struct task *task = CONTAINER_OF(list->next, struct task, link);
    list_remove(&task->link);
    task->run(task);
}

static void run_tasks_for_program(struct task *task)
{
    (void)task;
    while (!list_is_empty(&tasks_for_program))
        run_first_of(&tasks_for_program);
}

/* It stands for them among the other tasks, so that a round has one list to look at. */
static struct task usher = {{&usher.link, &usher.link}, run_tasks_for_program};

void progress_defer_to_program(struct task *task)
{
    if (list_is_empty(&task->link))
        list_append(&tasks_for_program, &task->link);
    progress_defer(&usher);
}

static NOINLINE bool run_tasks(enum runner runner)
{
    bool has_run = false;
    while (!list_is_empty(&tasks)) {
        if (runner == RUNNER_ATTENDANT && tasks.next == &usher.link) {
            list_remove(&usher.link);
            continue;
        }
        run_first_of(&tasks);
        has_run = true;
    }
    if (!list_is_empty(&tasks_for_program))
        list_append(&tasks, &usher.link);
    return has_run;
}

void progress_note_movement(void)
{
    polling_lull = (struct lull){0};
    stall_interrupt();
}

NOINLINE bool progress_see_answers_off(void)
{
    bool has_moved = false;
    while (peer_any_answer_is_imminent()) {
        sched_yield();
        has_moved |= transports_poll();
        has_moved |= outflow_flush_backlog();
    }
    return has_moved;
}

/* Says whether anything moved. */
static ALWAYS_INLINE bool make_round(enum runner runner)
{
    bool has_moved = transports_poll();
    has_moved |= bulletin_read();
    if (unlikely(!list_is_empty(&peer_backlog))) {
        has_moved |= outflow_flush_backlog();
        has_moved |= progress_see_answers_off();
    }
    if (unlikely(!list_is_empty(&tasks)))
        has_moved |= run_tasks(runner);
    if (has_moved)
        progress_note_movement();
    return has_moved;
}

static bool holds(struct condition *condition)
{
    return condition->flag ? *condition->flag : condition->holds(condition);
}

static int64_t length_of(struct lull *lull, int64_t now)
{
    if (lull->since == 0)
        lull->since = now;
    return now - lull->since;
}

static NOINLINE void yield(void)
{
    unsigned acquisitions = lock_count_acquisitions();
    int depth = lock_suspend();
    sched_yield();
    lock_resume(depth);
    is_yield_welcome = lock_serves_program && lock_count_acquisitions() - acquisitions > 1;
}

/* Lets the other threads have their turn. */
static NOINLINE void share_library(void)
{
    attendant_relieve();
    if (lock_is_wanted())
        yield();
}

/* Returns true if something moved after all.
 *
 * A sender stores a packet and then looks at the bell, with no fence between, so it may miss the bell while
 * its packet is still on the way here. The review takes far longer than a store does, which makes that rare,
 * and the nap's limit makes it harmless. */
static bool nap(struct condition *condition, int64_t idle)
{
    uint32_t armed = board_arm(job.slot);
    sleepers++;
    bool has_moved = stall_review(condition, idle) || make_round(RUNNER_PROGRAM);
    int64_t limit = clamp(idle, FIRST_NAP_MILLISECONDS * MILLISECOND, LONGEST_NAP_MILLISECONDS * MILLISECOND);
    if (!has_moved && !holds(condition)) {
        stall_confirm();
        transports_sleep(armed, limit, !list_is_empty(&peer_backlog));
    }
    if (--sleepers == 0)
        board_disarm(job.slot);
    attendant_relieve();
    return has_moved;
}

bool progress_has_sleepers(void)
{
    return sleepers > 0;
}

bool progress_attend(int64_t nap_nanoseconds)
{
    if (nap_nanoseconds == 0) {
        bool has_moved = make_round(RUNNER_ATTENDANT);
        if (lock_is_wanted())
            yield();
        return has_moved;
    }
    uint32_t armed = board_arm(job.slot);
    sleepers++;
    bool has_moved = make_round(RUNNER_ATTENDANT);
    if (!has_moved)
        transports_sleep(armed, nap_nanoseconds, !list_is_empty(&peer_backlog));
    /* Another sleeper takes over the watch on the network. */
    if (--sleepers > 0)
        board_wake(job.slot);
    else
        board_disarm(job.slot);
    return has_moved;
}

static NOINLINE void pass_time(struct condition *condition, struct lull *lull)
{
    int64_t now = clock_now();
    int64_t idle = length_of(lull, now);
    bool may_spin = idle < settings.spin_microseconds * MICROSECOND;
    if (may_spin && !job.board->is_crowded && !is_yield_welcome && idle < SELFISH_MICROSECONDS * MICROSECOND)
        return;
    if (may_spin && now >= shun_yield_until) {
        yield();
        int64_t after = clock_now();
        int64_t rivals = job.board->is_crowded ? job.neighbours.size : 0;
        if (after - now > (SLOW_YIELD_MICROSECONDS + rivals * TURN_MICROSECONDS) * MICROSECOND)
            shun_yield_until = after + SHUN_YIELD_MILLISECONDS * MILLISECOND;
    } else if (nap(condition, idle)) {
        *lull = (struct lull){0};
    } else {
        lull->rounds = ROUNDS_PER_LOOK_AT_CLOCK - 1;
    }
}

FLATTEN void progress_wait(struct condition *condition)
{
    struct lull lull = {0};
    while (!holds(condition)) {
        if (unlikely(lock_is_on))
            share_library();
        if (make_round(RUNNER_PROGRAM))
            lull = (struct lull){0};
        else if (++lull.rounds % ROUNDS_PER_LOOK_AT_CLOCK == 0 || job.board->is_crowded)
            pass_time(condition, &lull);
        else
            cpu_relax();
    }
    stall_end();
    /* This thread may have been the one that watched the network. */
    if (unlikely(sleepers > 0))
        board_wake(job.slot);
}

static NOINLINE void note_fruitless_tests(void)
{
    if (stall_review(NULL, length_of(&polling_lull, clock_now())))
        progress_note_movement();
}

static void count_fruitless_test(void)
{
    if (unlikely(++polling_lull.rounds % TESTS_PER_LOOK_AT_CLOCK == 0))
        note_fruitless_tests();
    if (unlikely(lock_is_on))
        share_library();
    if (unlikely(job.board->is_crowded))
        yield();
}

FLATTEN bool progress_poll(void)
{
    bool has_moved = make_round(RUNNER_PROGRAM);
    if (!has_moved)
        count_fruitless_test();
    return has_moved;
}

FLATTEN bool progress_test(struct condition *condition)
{
    bool has_moved = make_round(RUNNER_PROGRAM);
    if (holds(condition))
        return true;
    if (!has_moved)
        count_fruitless_test();
    return false;
}
