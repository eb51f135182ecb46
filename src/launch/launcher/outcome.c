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

void outcome_survey(void (*on_done)(void))
{
    on_done();
}

struct outcome *outcome_get(void)
{
    return &gathered.outcome;
}
