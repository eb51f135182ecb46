#include "launch/launcher/outcome.h"

#include "base/clock.h"
#include "base/numbers.h"
#include "launch/loop.h"

enum {
    SETTLE_MILLISECONDS = 40, /* a rank spins for a moment before it tells what it waits for */
    SURVEY_MILLISECONDS = 850,
};

static struct {
    int64_t started_at;
    struct failure_filter filter;
    enum { SURVEY_NOT_BEGUN, SURVEY_UNDER_WAY, SURVEY_DONE } survey;
    struct event *timer;
    void (*on_surveyed)(void);
    struct outcome outcome;
} gathered;

void outcome_open(void)
{
    gathered.started_at = clock_now();
}

/* A rank reports the network only when no death has explained it, so other jobs fail of that in turn. */
static bool follows_from_network(const struct failure *failure)
{
    const struct failure *kept = &gathered.outcome.failure;
    return kept->spawn_number != failure->spawn_number && failure_has_cause(kept, "network-failure");
}

bool outcome_note(const struct failure *failure)
{
    if (follows_from_network(failure) || !failure_takes_lead(&gathered.filter, failure))
        return false;
    gathered.outcome.has_failed = true;
    gathered.outcome.failure = *failure;
    gathered.outcome.failed_after = larger(clock_now() - failure->age - gathered.started_at, 0);
    return true;
}

static void on_standing(struct standing standing, void *context)
{
    gathered.outcome.standing = standing;
    gathered.survey = SURVEY_DONE;
    gathered.on_surveyed();
}

static void take_standing(int fd, short what, void *context)
{
    event_free(gathered.timer);
    /* The rank behind an echo may yet turn out to be one of the others. */
    const struct failure *failure = &gathered.outcome.failure;
    bool is_culprit_known = gathered.outcome.has_failed && !failure->is_echo;
    standing_take(is_culprit_known ? failure->rank : NO_RANK, SURVEY_MILLISECONDS * MILLISECOND, on_standing,
                  NULL);
}

void outcome_survey(void (*on_done)(void))
{
    gathered.on_surveyed = on_done;
    if (gathered.survey == SURVEY_DONE) {
        on_done();
    } else if (gathered.survey == SURVEY_NOT_BEGUN) {
        gathered.survey = SURVEY_UNDER_WAY;
        gathered.timer = loop_timer(take_standing, NULL);
        loop_after(gathered.timer, gathered.outcome.has_failed ? SETTLE_MILLISECONDS * MILLISECOND : 0);
    }
}

bool outcome_is_surveying(void)
{
    return gathered.survey == SURVEY_UNDER_WAY;
}

struct outcome *outcome_get(void)
{
    return &gathered.outcome;
}
