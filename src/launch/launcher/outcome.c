#include "launch/launcher/outcome.h"

#include "base/clock.h"

enum { SURVEY_MILLISECONDS = 900 };

static struct {
    int64_t started_at;
    struct failure_filter filter;
    enum { SURVEY_NOT_BEGUN, SURVEY_UNDER_WAY, SURVEY_DONE } survey;
    void (*on_surveyed)(void);
    struct outcome outcome;
} gathered;

void outcome_open(void)
{
    gathered.started_at = clock_now();
}

void outcome_note(const struct failure *failure)
{
    if (!failure_takes_lead(&gathered.filter, failure))
        return;
    gathered.outcome.has_failed = true;
    gathered.outcome.failure = *failure;
    gathered.outcome.failed_after = clock_now() - failure->age - gathered.started_at;
}

static void on_standing(struct standing standing, void *context)
{
    gathered.outcome.standing = standing;
    gathered.survey = SURVEY_DONE;
    gathered.on_surveyed();
}

void outcome_survey(void (*on_done)(void))
{
    gathered.on_surveyed = on_done;
    if (gathered.survey == SURVEY_DONE) {
        on_done();
    } else if (gathered.survey == SURVEY_NOT_BEGUN) {
        /* The rank behind an echo may yet turn out to be one of the others. */
        const struct failure *failure = &gathered.outcome.failure;
        bool is_settled = gathered.outcome.has_failed && !failure->is_echo;
        gathered.survey = SURVEY_UNDER_WAY;
        standing_take(is_settled ? failure->rank : NO_RANK, SURVEY_MILLISECONDS * MILLISECOND, on_standing,
                      NULL);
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
