#include "launch/launcher/inquiry.h"

#include <stdlib.h>

#include "base/clock.h"
#include "base/memory.h"
#include "launch/plan.h"

_Static_assert((int)MOST_RANKS <= (int)BOARD_MOST_SUSPECTS, "any rank can be a suspect");

void inquiry_drop_suspects(struct inquiry *inquiry)
{
    free(inquiry->suspects);
    free(inquiry->serials);
    *inquiry = (struct inquiry){.number = inquiry->number, .seeks_only_relief = inquiry->seeks_only_relief};
}

/* While their waits stay the same, they await only each other, however many more ranks queue up behind. */
static bool suspects_stand_still(const struct inquiry *inquiry, const struct waiter *snapshot, int count)
{
    for (int rank = 0; rank < count; rank++) {
        bool is_same = waitgraph_is_stuck(&snapshot[rank]) && snapshot[rank].serial == inquiry->serials[rank];
        if (board_is_suspect(inquiry->suspects, rank) && !is_same)
            return false;
    }
    return true;
}

/* It goes out with the next survey, and the one after that can bring the answers. */
static void ask_anew(struct inquiry *inquiry)
{
    inquiry->number = inquiry->number % UINT32_MAX + 1; /* ranks take 0 for no question */
    inquiry->is_question_new = true;
}

static bool is_any(bool (*is_so)(const struct waiter *), const struct waiter *snapshot, int count)
{
    for (int rank = 0; rank < count; rank++) {
        if (is_so(&snapshot[rank]))
            return true;
    }
    return false;
}

static bool looks_deadlocked(const struct inquiry *inquiry, const struct waiter *snapshot, int count)
{
    return !inquiry->seeks_only_relief && is_any(waitgraph_is_deadlocked, snapshot, count) &&
           !is_any(waitgraph_needs_relief, snapshot, count);
}

/* A stalled rank is stuck too, but would not answer. If it moves, those that await it are live again. */
static void name_suspects(struct inquiry *inquiry, const struct waiter *snapshot, int count)
{
    inquiry->suspects = memory_zeroed(inquiry_suspects_bytes(count), 1);
    inquiry->serials = memory_zeroed(count, sizeof *inquiry->serials);
    for (int rank = 0; rank < count; rank++) {
        if (waitgraph_is_stuck(&snapshot[rank]) && snapshot[rank].wait.kind == WAIT_BLOCKED)
            inquiry->suspects[rank / 8] |= 1U << rank % 8;
        inquiry->serials[rank] = snapshot[rank].serial;
    }
    ask_anew(inquiry);
}

/* A suspect may be unable to send until a rank that computes has made room, and so not settle. */
static bool is_relief_overdue(const struct inquiry *inquiry, const struct waiter *snapshot, int count)
{
    for (int rank = 0; rank < count; rank++) {
        if (board_is_suspect(inquiry->suspects, rank) &&
            snapshot[rank].quiet_for < STALLED_AFTER_SECONDS * SECOND)
            return false;
    }
    return true;
}

static enum inquiry_state weigh_answers(struct inquiry *inquiry, const struct waiter *snapshot, int count)
{
    if (inquiry->confirmations >= INQUIRY_CONFIRMATIONS)
        return INQUIRY_PROVED;
    if (inquiry->is_about_relief && is_relief_overdue(inquiry, snapshot, count))
        return INQUIRY_RELIEF;
    if (inquiry->is_question_new) {
        inquiry->is_question_new = false;
        return INQUIRY_ADVANCED;
    }
    uint32_t in_flight = 0; /* the counts wrap, as sequence numbers do */
    for (int rank = 0; rank < count; rank++) {
        if (!board_is_suspect(inquiry->suspects, rank))
            continue;
        if (snapshot[rank].answered != inquiry->number)
            return INQUIRY_HELD_UP;
        in_flight += snapshot[rank].unsettled + (snapshot[rank].has_backlog && !inquiry->is_about_relief);
    }
    ask_anew(inquiry);
    if (in_flight != 0) {
        inquiry->confirmations = 0;
        return INQUIRY_HELD_UP;
    }
    if (inquiry->is_about_relief)
        return INQUIRY_RELIEF;
    return ++inquiry->confirmations >= INQUIRY_CONFIRMATIONS ? INQUIRY_PROVED : INQUIRY_ADVANCED;
}

/* The question wakes the suspects, and on a crowded node they are slow to sleep again. */
static void discount_wakings(const struct inquiry *inquiry, struct waiter *snapshot, int count)
{
    for (int rank = 0; rank < count && inquiry->suspects; rank++)
        snapshot[rank].is_awake &= !board_is_suspect(inquiry->suspects, rank);
}

enum inquiry_state inquiry_review(struct inquiry *inquiry, struct waiter *snapshot, int count)
{
    discount_wakings(inquiry, snapshot, count);
    waitgraph_mark_live(snapshot, count, (struct criterion){.kind = CRITERION_RELIEF});
    bool is_about_relief = is_any(waitgraph_needs_relief, snapshot, count);
    if (!is_about_relief)
        waitgraph_mark_live(snapshot, count,
                            (struct criterion){CRITERION_PROOF, LONG_WAIT_MILLISECONDS * MILLISECOND});
    if (inquiry->suspects && inquiry->is_about_relief == is_about_relief &&
        suspects_stand_still(inquiry, snapshot, count))
        return weigh_answers(inquiry, snapshot, count);
    bool has_just_pressed = inquiry->is_about_relief && inquiry->is_question_new;
    inquiry_drop_suspects(inquiry);
    if (!is_about_relief && !looks_deadlocked(inquiry, snapshot, count))
        return INQUIRY_IDLE;
    inquiry->is_about_relief = is_about_relief;
    name_suspects(inquiry, snapshot, count);
    /* Any message to a suspect starts the inquiry again, so one about relief should take a single pause. */
    return is_about_relief && !has_just_pressed ? INQUIRY_PRESSING : INQUIRY_ADVANCED;
}
