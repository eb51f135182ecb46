#include "msg/stall.h"

#include <string.h>

#include "base/clock.h"
#include "boot/boot.h"
#include "msg/arrival.h"
#include "msg/doubt.h"
#include "msg/sketch.h"
#include "transport/transports.h"

enum {
    FETCH_AFTER_MILLISECONDS = 10,
    THOROUGH_AFTER_MILLISECONDS = 50, /* and a program that polls posts nothing before */
};

static enum { STAGE_NONE, STAGE_INTERRUPTED, STAGE_POSTED } stage;
static uint32_t relief_seen;
static bool (*inspector)(void);
static bool doubts_endings;
static bool has_relieved;

/* Of the present wait. */
static struct {
    struct condition *condition; /* NULL if the program polls */
    int64_t since;
    enum { TIMERS_UNKNOWN, TIMERS_NONE, TIMERS_SET } timers;
    bool is_out_of_room;
    uint32_t inquiry; /* as seen at the last review, or 0 if that is no ground for an answer */
} present;

void stall_inspect_with(bool (*inspect)(void))
{
    inspector = inspect;
}

void stall_doubt_endings(void)
{
    doubts_endings = true;
}

static bool relieve_senders(bool is_overdue)
{
    uint32_t relief = atomic_load(&job.slot->relief);
    bool is_asked = relief != relief_seen && stage == STAGE_POSTED;
    relief_seen = relief;
    if (!is_overdue && !is_asked)
        return false;
    bool has_fetched = arrival_relieve_senders();
    present.is_out_of_room = !has_fetched;
    has_relieved |= has_fetched;
    return has_fetched;
}

/* A timer may run out, but none is set while the thread sleeps. */
static enum wait_doubt find_lesser_doubt(bool is_thorough)
{
    if (doubts_endings)
        return DOUBT_SESSIONS;
    if (is_thorough && present.timers != TIMERS_NONE)
        present.timers = doubt_of_timers() ? TIMERS_SET : TIMERS_NONE;
    return present.timers == TIMERS_SET ? DOUBT_TIMER : DOUBT_NONE;
}

/* It is drawn anew each time: who is awaited in shared memory can change without a packet. */
static void post(struct wait *wait, bool is_thorough)
{
    sketch_draw(wait, present.condition, is_thorough);
    if (wait->kind == WAIT_BLOCKED && wait->doubt == DOUBT_NONE)
        wait->doubt = find_lesser_doubt(is_thorough);
    if (wait->kind == WAIT_BLOCKED && arrival_any_parked()) {
        wait->holds_parked_sends = !present.is_out_of_room;
        wait->is_out_of_room = present.is_out_of_room;
        wait->heeds_everyone |= present.is_out_of_room; /* any may have borrowed some of the budget */
        if (has_relieved) /* a rank that has been in a cycle is likely to be again */
            wait->patience = 0;
    }
    if (stage != STAGE_POSTED || memcmp(wait, &job.slot->wait, sizeof *wait) != 0)
        board_post_wait(job.slot, wait);
    stage = STAGE_POSTED;
}

/* Of several threads, the first to sleep speaks for the rank. */
static void keep_board_true(struct wait *wait, struct condition *blocked_on, int64_t idle_nanoseconds)
{
    if (stage == STAGE_POSTED && present.condition && present.condition != blocked_on)
        return;
    int64_t now = clock_now();
    if (stage == STAGE_NONE || present.condition != blocked_on) {
        present.since = now - idle_nanoseconds;
        present.condition = blocked_on;
        present.timers = TIMERS_UNKNOWN;
    }
    wait->since = present.since;
    bool is_thorough = now - present.since >= THOROUGH_AFTER_MILLISECONDS * MILLISECOND;
    atomic_store_explicit(&job.slot->looked_at, now, memory_order_relaxed);
    /* A loop may poll in several calls, and is still one wait. */
    if (blocked_on || stage != STAGE_POSTED || wait->kind != job.slot->wait.kind)
        post(wait, is_thorough);
    if (is_thorough && wait->kind == WAIT_BLOCKED)
        present.inquiry = atomic_load(&job.board->inquiry.number);
}

bool stall_review(struct condition *blocked_on, int64_t idle_nanoseconds)
{
    present.inquiry = 0;
    if (idle_nanoseconds >= FETCH_AFTER_MILLISECONDS * MILLISECOND) {
        arrival_fetch_parked();
        if (inspector && inspector()) {
            stall_interrupt();
            return true;
        }
    }

    bool agent_can_judge = job.board->agent_pid && blocked_on && !doubt_of_threads();
    bool is_overdue = !agent_can_judge && idle_nanoseconds >= STALLED_AFTER_SECONDS * SECOND;
    if (relieve_senders(is_overdue)) {
        stall_interrupt();
        return true;
    }
    if (!job.board->agent_pid ||
        (!blocked_on && idle_nanoseconds < THOROUGH_AFTER_MILLISECONDS * MILLISECOND))
        return false;

    struct wait wait = {.kind = WAIT_BLOCKED};
    if (!agent_can_judge) {
        wait.kind = is_overdue ? WAIT_STALLED : WAIT_OPEN;
        wait.doubt = blocked_on ? DOUBT_THREADS : DOUBT_POLLING;
    }
    keep_board_true(&wait, blocked_on, idle_nanoseconds);
    return false;
}

static bool is_suspect(int process)
{
    return board_is_suspect(job.board->inquiry.suspects, process);
}

void stall_confirm(void)
{
    if (present.inquiry == 0 || present.inquiry == atomic_load(&job.slot->answered) || !is_suspect(job.rank))
        return;
    uint32_t unsettled = transports_count_unsettled(is_suspect);
    for (struct list *at = peer_backlog.next; at != &peer_backlog; at = at->next)
        unsettled += is_suspect(CONTAINER_OF(at, struct peer, backlog)->link->process);
    atomic_store(&job.slot->unsettled, unsettled);
    atomic_store(&job.slot->has_backlog, !list_is_empty(&peer_backlog));
    atomic_store(&job.slot->answered, present.inquiry);
}

static NOINLINE void withdraw(bool is_over)
{
    if (stage == STAGE_POSTED)
        board_post_wait(job.slot, &(struct wait){.kind = WAIT_NONE});
    stage = is_over || !present.condition ? STAGE_NONE : STAGE_INTERRUPTED;
    present.is_out_of_room = false;
    present.inquiry = 0;
}

void stall_interrupt(void)
{
    if (unlikely(stage == STAGE_POSTED))
        withdraw(false);
}

void stall_end(void)
{
    if (unlikely(stage != STAGE_NONE))
        withdraw(true);
}
