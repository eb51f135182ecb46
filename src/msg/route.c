#include "msg/route.h"

#include "base/clock.h"
#include "base/numbers.h"
#include "base/settings.h"

enum way { WAY_PIPELINE, WAY_READ, WAYS };

enum {
    TRIAL = 2,        /* messages in a row that go the way that was slower */
    TRIAL_PART = 100, /* of the time may be lost to trials */
    FEWEST_BETWEEN_TRIALS = 16,
    MOST_BETWEEN_TRIALS = 2048,
};

/* A pipeline's time includes what this rank sends meanwhile, and a sender's own reading. So in an exchange
 * both ranks would go on reading once one had begun. */
static const double READ_HANDICAP = 1.5;

struct experience {
    int64_t messages, since_trial;
    double nanoseconds_per_byte[WAYS]; /* 0 until tried */
};

static struct experience experiences[64];

/* One pipeline at a time is timed, and none that has to queue. */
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
    double cost[WAYS] = {[WAY_PIPELINE] = experience->nanoseconds_per_byte[WAY_PIPELINE],
                         [WAY_READ] = experience->nanoseconds_per_byte[WAY_READ] * READ_HANDICAP};
    enum way faster = cost[WAY_READ] < cost[WAY_PIPELINE] ? WAY_READ : WAY_PIPELINE;
    enum way slower = faster == WAY_READ ? WAY_PIPELINE : WAY_READ;
    if (cost[faster] == 0)
        return faster;
    /* The first timings include page faults, so trials start out frequent however wide the gap seems. */
    double loss = TRIAL * (cost[slower] / cost[faster] - 1);
    int64_t interval = clamp((int64_t)(loss * TRIAL_PART), FEWEST_BETWEEN_TRIALS, MOST_BETWEEN_TRIALS);
    if (++experience->since_trial > smaller(interval, ++experience->messages * 2 / 3))
        experience->since_trial = 1 - TRIAL;
    return experience->since_trial <= 0 ? slower : faster;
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
    if (!timed && list_is_empty(&arrival->peer->accepted)) {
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

void route_forget(const struct arrival *arrival)
{
    if (arrival == timed)
        timed = NULL;
}
