#include "launch/launcher/inquiry.h"

#include <stdlib.h>

#include "base/clock.h"
#include "base/memory.h"

void inquiry_drop_suspects(struct inquiry *inquiry)
{
    free(inquiry->suspects);
    free(inquiry->serials);
    *inquiry = (struct inquiry){.number = inquiry->number};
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

static bool looks_deadlocked(const struct waiter *snapshot, int count)
{
    bool has_any = false;
    for (int rank = 0; rank < count; rank++) {
        if (waitgraph_needs_relief(&snapshot[rank]))
            return false;
        has_any |= waitgraph_is_deadlocked(&snapshot[rank]);
    }
    return has_any && count <= BOARD_MOST_SUSPECTS;
}

static void name_suspects(struct inquiry *inquiry, const struct waiter *snapshot, int count)
{
    inquiry->suspects = memory_zeroed(inquiry_suspects_bytes(count), 1);
    inquiry->serials = memory_zeroed(count, sizeof *inquiry->serials);
    for (int rank = 0; rank < count; rank++) {
        if (waitgraph_is_stuck(&snapshot[rank]))
            inquiry->suspects[rank / 8] |= 1U << rank % 8;
        inquiry->serials[rank] = snapshot[rank].serial;
    }
    ask_anew(inquiry);
}

static enum inquiry_state weigh_answers(struct inquiry *inquiry, const struct waiter *snapshot, int count)
{
    if (inquiry->confirmations >= INQUIRY_CONFIRMATIONS)
        return INQUIRY_PROVED;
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
        in_flight += snapshot[rank].unsettled;
    }
    ask_anew(inquiry);
    inquiry->confirmations = in_flight == 0 ? inquiry->confirmations + 1 : 0;
    if (in_flight != 0)
        return INQUIRY_HELD_UP;
    return inquiry->confirmations >= INQUIRY_CONFIRMATIONS ? INQUIRY_PROVED : INQUIRY_ADVANCED;
}

enum inquiry_state inquiry_review(struct inquiry *inquiry, struct waiter *snapshot, int count)
{
    waitgraph_mark_live(snapshot, count,
                        (struct criterion){CRITERION_PROOF, LONG_WAIT_MILLISECONDS * MILLISECOND});
    if (inquiry->suspects && suspects_stand_still(inquiry, snapshot, count))
        return weigh_answers(inquiry, snapshot, count);
    inquiry_drop_suspects(inquiry);
    if (!looks_deadlocked(snapshot, count))
        return INQUIRY_IDLE;
    name_suspects(inquiry, snapshot, count);
    return INQUIRY_ADVANCED;
}
