#include "launch/relay/news.h"

#include "base/join.h"
#include "launch/chronicle.h"
#include "launch/failure.h"

/* Sets of small numbers. */
static uint32_t conducts_told, notices_told, surveys_wanted, arrivals_told;
static struct failure_filter failures;

static bool is_first(uint32_t *told, unsigned which)
{
    uint32_t bit = 1U << (which % 32);
    bool was_told = *told & bit;
    *told |= bit;
    return !was_told;
}

bool news_admit(enum frame_kind kind, struct evbuffer *body)
{
    union {
        struct first_rank first;
        struct join_notice notice;
        struct failure failure;
        struct news news;
    } told = {0};
    evbuffer_copyout(body, &told, sizeof told);
    switch (kind) {
    case FRAME_FIRST_RANK:
        return is_first(&conducts_told, told.first.conduct);
    case FRAME_NOTICE:
        return is_first(&notices_told, told.notice.kind);
    case FRAME_SURVEY_WANTED:
        return is_first(&surveys_wanted, 0);
    case FRAME_ARRIVED:
        return is_first(&arrivals_told, 0);
    case FRAME_NEWS:
        return chronicle_add(&told.news);
    case FRAME_DEATH:
        return chronicle_admits_account();
    case FRAME_FAILURE:
        return failure_is_news(&failures, &told.failure);
    default:
        return true;
    }
}

void news_note_survey(void)
{
    surveys_wanted = 0;
}

bool news_awaits_survey(void)
{
    return surveys_wanted != 0;
}
