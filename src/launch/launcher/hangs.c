#include "launch/launcher/hangs.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/numbers.h"
#include "base/settings.h"
#include "launch/launcher/deadlock.h"
#include "launch/launcher/deaths.h"
#include "launch/launcher/merge.h"
#include "launch/launcher/survey.h"
#include "launch/relay/branches.h"

enum {
    /* The time between the snapshots of an inquiry. */
    ONE_NODE_MILLISECONDS = 50,
    NETWORK_MILLISECONDS = 250,
    /* Surveys that lead to nothing come ever more rarely, down to one in this time; more in a large job. */
    LONGEST_PAUSE_MILLISECONDS = 1000,
    PAUSE_PER_RANK_MICROSECONDS = 100,
    LARGE_JOB_PAUSE_SECONDS = 3,
    PLACES_SECONDS = 3,
    SUSPECT_AFTER_SECONDS = 120,
    LOOKS_BEFORE_SUSPICION = 4,
};

static struct {
    void (*on_deadlock)(struct failure failure);
    int64_t shortest_pause, longest_pause, pause;
    int64_t suspect_after;
    struct inquiry inquiry;
    bool has_suspected;
    bool is_closed; /* the job is ending, and its ranks wait because of that */
} hangs;

static void send_relief(const struct snapshot *snapshot)
{
    for (int rank = 0; rank < snapshot->size; rank++) {
        if (board_is_suspect(hangs.inquiry.suspects, rank) &&
            waitgraph_needs_relief(&snapshot->waiters[rank]))
            branches_send(FRAME_RELIEF, &rank, sizeof rank);
    }
    inquiry_drop_suspects(&hangs.inquiry);
}

static void tell_and_go_on(const struct failure *finding, const char *opening)
{
    struct evbuffer *text = evbuffer_new();
    evbuffer_add_printf(text, "keel: %s, and goes on: rank %d %s   [%s]\n", opening, finding->rank,
                        finding->headline, finding->error.cause);
    for (int i = 0; i < finding->evidence_count; i++)
        evbuffer_add_printf(text, "  %-7s %s\n", i == 0 ? "detail:" : "", finding->evidence[i]);
    evbuffer_add_printf(text, "  try:    %s\n", finding->error.cure);
    merge_add(&(struct piece_header){.rank = NO_RANK, .stream = STDERR_FILENO}, text);
    evbuffer_free(text);
}

static bool any_is_deadlocked(struct snapshot *snapshot, struct criterion criterion)
{
    waitgraph_mark_live(snapshot->waiters, snapshot->size, criterion);
    for (int rank = 0; rank < snapshot->size; rank++)
        if (waitgraph_is_deadlocked(&snapshot->waiters[rank]))
            return true;
    return false;
}

/* Every snapshot goes to review(), which acts on this one's places. */
static void ignore(struct snapshot *snapshot, void *context)
{
}

static void conclude(struct snapshot *snapshot)
{
    struct failure failure = deadlock_describe(snapshot);
    hangs.inquiry.seeks_only_relief = true;
    inquiry_drop_suspects(&hangs.inquiry);
    if (settings.deadlock == DEADLOCK_END)
        hangs.on_deadlock(failure);
    else
        tell_and_go_on(&failure, "the job is stuck");
}

static void pursue_suspicion(struct snapshot *snapshot)
{
    bool has_doubt = false;
    for (int rank = 0; rank < snapshot->size; rank++)
        has_doubt |= snapshot->waiters[rank].wait.doubt != DOUBT_NONE;
    if (!has_doubt)
        return;
    if (!any_is_deadlocked(snapshot, (struct criterion){CRITERION_SUSPICION, hangs.suspect_after})) {
        survey_schedule(hangs.suspect_after / LOOKS_BEFORE_SUSPICION);
    } else if (!snapshot->places) {
        survey_with_places(PLACES_SECONDS * SECOND, ignore, NULL);
    } else {
        struct failure finding = deadlock_describe_suspicion(snapshot);
        hangs.has_suspected = true;
        tell_and_go_on(&finding, "the job may be stuck");
    }
}

static void act_on(enum inquiry_state state, struct snapshot *snapshot)
{
    if (state == INQUIRY_RELIEF)
        send_relief(snapshot);
    else if (state == INQUIRY_PROVED && snapshot->places)
        conclude(snapshot);
    else if (state == INQUIRY_PROVED)
        survey_with_places(PLACES_SECONDS * SECOND, ignore, NULL);
    else if (state == INQUIRY_IDLE && !hangs.has_suspected && !hangs.inquiry.seeks_only_relief)
        pursue_suspicion(snapshot);
}

/* Until a death is announced, the news of it may yet end a wait. */
static void note_the_dead(struct snapshot *snapshot)
{
    for (int rank = 0; rank < snapshot->size; rank++) {
        struct waiter *waiter = &snapshot->waiters[rank];
        if (deaths_include(rank) && (waiter->has_exited || !waiter->is_known))
            *waiter = (struct waiter){.is_known = true, .is_gone = true, .has_exited = true, .is_dead = true};
    }
}

static void review(struct snapshot *snapshot, void *context)
{
    note_the_dead(snapshot);
    if (hangs.is_closed)
        return;
    enum inquiry_state state = inquiry_review(&hangs.inquiry, snapshot->waiters, snapshot->size);
    act_on(state, snapshot);
    bool is_urgent = state != INQUIRY_IDLE && state != INQUIRY_HELD_UP;
    hangs.pause = is_urgent ? hangs.shortest_pause : smaller(2 * hangs.pause, hangs.longest_pause);
    if (is_urgent || hangs.inquiry.suspects)
        survey_schedule(state == INQUIRY_PRESSING ? 0 : hangs.pause);
}

/* The variable lets a test see a suspicion without waiting for minutes. */
static int64_t choose_suspicion_time(void)
{
    const char *stated = getenv("KEEL_JOB_SUSPECT_SECONDS");
    return (stated ? clamp(strtol(stated, NULL, 10), 1, SUSPECT_AFTER_SECONDS) : SUSPECT_AFTER_SECONDS) *
           SECOND;
}

void hangs_open(const struct plan *plan, void (*on_deadlock)(struct failure failure))
{
    hangs.on_deadlock = on_deadlock;
    hangs.shortest_pause =
        (plan->host_count > 1 ? NETWORK_MILLISECONDS : ONE_NODE_MILLISECONDS) * MILLISECOND;
    hangs.longest_pause = clamp(plan->size * (PAUSE_PER_RANK_MICROSECONDS * MICROSECOND),
                                LONGEST_PAUSE_MILLISECONDS * MILLISECOND, LARGE_JOB_PAUSE_SECONDS * SECOND);
    hangs.pause = hangs.shortest_pause;
    hangs.suspect_after = choose_suspicion_time();
    survey_open(plan, &hangs.inquiry, review);
}

void hangs_request_survey(void)
{
    survey_schedule(hangs.pause);
}

void hangs_close(void)
{
    hangs.is_closed = true;
    inquiry_drop_suspects(&hangs.inquiry);
}
