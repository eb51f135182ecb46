#include "msg/route.h"

#include "base/clock.h"
#include "base/numbers.h"
#include "base/settings.h"

enum way { WAY_CACHED, WAY_STREAMING, WAY_MEMCPY, WAY_READ, WAYS };

static const enum stores stores_of[] = {
    [WAY_CACHED] = STORES_CACHED, [WAY_STREAMING] = STORES_STREAMING, [WAY_MEMCPY] = STORES_MEMCPY};

enum {
    TRIAL = 2,        /* messages in a row that go the way that was slower */
    TRIAL_PART = 100, /* of the time may be lost to trials */
    FEWEST_BETWEEN_TRIALS = 16,
    MOST_BETWEEN_TRIALS = 2048,
};

/* A pipeline's time includes what this rank sends meanwhile, and a sender's own reading. So in an exchange
 * both ranks would go on reading once one had begun. */
static const double READ_HANDICAP = 1.5;

static const double FORBIDDING_COST = 1000; /* in nanoseconds per byte, of a way that was refused */

struct experience {
    int64_t messages;
    int64_t since_trial[WAYS];
    double nanoseconds_per_byte[WAYS]; /* 0 until tried */
};

static struct experience experiences[64];

/* One pipeline at a time is timed, and none that has to queue. */
static const struct arrival *timed;
static enum way timed_way;
static int64_t timed_since;

/* Disturbances only ever add time, so good news is believed at once and bad news slowly. */
static void learn(int64_t bytes, enum way way, int64_t since)
{
    double *known = &experiences[log2_floor(bytes)].nanoseconds_per_byte[way];
    double seen = (double)(clock_now() - since + 1) / (double)bytes;
    if (way == WAY_READ)
        seen *= READ_HANDICAP;
    if (*known == 0 || seen < *known)
        *known = seen;
    else
        *known += ((seen < 2 * *known ? seen : 2 * *known) - *known) / 4;
}

/* The first timings include page faults, so trials start out frequent however wide the gap seems. */
static bool is_on_trial(struct experience *experience, enum way way, enum way fastest)
{
    const double *cost = experience->nanoseconds_per_byte;
    double loss = TRIAL * (cost[way] / cost[fastest] - 1);
    int64_t interval = clamp((int64_t)(loss * TRIAL_PART), FEWEST_BETWEEN_TRIALS, MOST_BETWEEN_TRIALS);
    int64_t *since_trial = &experience->since_trial[way];
    if (++*since_trial > smaller(interval, experience->messages * 2 / 3))
        *since_trial = 1 - TRIAL;
    return *since_trial <= 0;
}

/* Unless `may_try`, a way that has not been tried counts as the slowest. */
static enum way cheapest(const double *cost, enum way end, bool may_try)
{
    enum way fastest = 0;
    for (enum way way = 1; way < end; way++)
        if (cost[way] < cost[fastest] && (may_try || cost[way] > 0))
            fastest = way;
    return fastest;
}

/* A message that cannot be timed would teach nothing by going a slower way. */
static enum way choose(int64_t bytes, bool can_be_timed)
{
    if (settings.large_copy == LARGE_COPY_KERNEL)
        return WAY_READ;
    enum way end = settings.large_copy == LARGE_COPY_AUTO ? WAYS : WAY_READ;
    struct experience *experience = &experiences[log2_floor(bytes)];
    const double *cost = experience->nanoseconds_per_byte;
    enum way fastest = cheapest(cost, end, can_be_timed);
    if (!can_be_timed || cost[fastest] == 0)
        return fastest;
    experience->messages++;
    for (enum way way = 0; way < end; way++)
        if (way != fastest && is_on_trial(experience, way, fastest))
            return way;
    return fastest;
}

enum attempt route_read(struct arrival *arrival, void *to, const struct ticket *ticket, int64_t bytes,
                        read_handler *on_end)
{
    struct link *link = arrival->peer->link;
    if (link->transport->reading_always_pays)
        return link->transport->read(link, to, ticket, bytes, on_end, arrival);
    int64_t since = clock_now();
    bool can_be_timed = !timed && list_is_empty(&arrival->peer->accepted);
    enum way way = choose(arrival->bytes, can_be_timed);
    if (way == WAY_READ) {
        enum attempt attempt = link->transport->read(link, to, ticket, bytes, on_end, arrival);
        if (attempt == ATTEMPT_DONE)
            learn(arrival->bytes, WAY_READ, since);
        else
            experiences[log2_floor(arrival->bytes)].nanoseconds_per_byte[WAY_READ] = FORBIDDING_COST;
        return attempt;
    }
    arrival->stores = stores_of[way];
    if (can_be_timed) {
        timed = arrival;
        timed_way = way;
        timed_since = since;
    }
    return ATTEMPT_REFUSED;
}

void route_end_pipeline(const struct arrival *arrival)
{
    if (arrival != timed)
        return;
    learn(arrival->bytes, timed_way, timed_since);
    timed = NULL;
}

void route_forget(const struct arrival *arrival)
{
    if (arrival == timed)
        timed = NULL;
}
