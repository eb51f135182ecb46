#include "msg/route.h"

#include "base/clock.h"
#include "base/numbers.h"
#include "base/settings.h"

enum way { WAY_PIPELINE, WAY_READ, WAYS };

enum {
    ROUND = 128, /* messages; each round begins with a trial of the way that was slower */
    TRIAL = 4,
};

struct experience {
    uint32_t messages;
    double nanoseconds_per_byte[WAYS]; /* 0 until tried */
};

static struct experience experiences[64];

/* One pipeline at a time is timed. */
static const struct arrival *timed;
static int64_t timed_since;

/* Disturbances only ever add time, so good news is believed at once and bad news slowly. */
static void learn(int64_t bytes, enum way way, int64_t since)
{
    double *known = &experiences[log2_floor(bytes)].nanoseconds_per_byte[way];
    double seen = (double)(clock_now() - since + 1) / (double)bytes;
    if (*known == 0 || seen < *known)
        *known = seen;
    else
        *known += ((seen < 2 * *known ? seen : 2 * *known) - *known) / 4;
}

static enum way choose(int64_t bytes)
{
    if (settings.large_copy != LARGE_COPY_AUTO)
        return settings.large_copy == LARGE_COPY_KERNEL ? WAY_READ : WAY_PIPELINE;
    struct experience *experience = &experiences[log2_floor(bytes)];
    const double *cost = experience->nanoseconds_per_byte;
    uint32_t count = experience->messages++;
    if (count < 2 * TRIAL)
        return count < TRIAL ? WAY_READ : WAY_PIPELINE;
    bool is_trial = count % ROUND < TRIAL;
    return (cost[WAY_READ] < cost[WAY_PIPELINE]) != is_trial ? WAY_READ : WAY_PIPELINE;
}

enum attempt route_read(struct arrival *arrival, void *to, const struct ticket *ticket, int64_t bytes,
                        read_handler *on_end)
{
    struct link *link = arrival->peer->link;
    if (link->transport->reading_always_pays)
        return link->transport->read(link, to, ticket, bytes, on_end, arrival);
    int64_t since = clock_now();
    if (choose(arrival->bytes) == WAY_READ &&
        link->transport->read(link, to, ticket, bytes, on_end, arrival) == ATTEMPT_DONE) {
        learn(arrival->bytes, WAY_READ, since);
        return ATTEMPT_DONE;
    }
    if (!timed) {
        timed = arrival;
        timed_since = since;
    }
    return ATTEMPT_REFUSED;
}

void route_end_pipeline(const struct arrival *arrival)
{
    if (arrival != timed)
        return;
    learn(arrival->bytes, WAY_PIPELINE, timed_since);
    timed = NULL;
}
