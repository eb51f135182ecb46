#include "launch/launcher/survey.h"

#include <stdlib.h>

#include "base/clock.h"
#include "base/memory.h"
#include "launch/loop.h"
#include "launch/relay/branches.h"

/* The time between two snapshots that must agree. A packet that would end a wait has to arrive within it. */
enum { ONE_NODE_MILLISECONDS = 50, NETWORK_MILLISECONDS = 250, LONGEST_PAUSE_MILLISECONDS = 1000 };

static struct {
    int size;
    int64_t shortest_pause, pause, last_at;
    bool is_under_way, is_wanted;
    struct waiter *before; /* the last snapshot, or NULL if a relief has outdated it */
    struct event *timer;
} survey;

static void ask_agents(int fd, short what, void *context)
{
    survey.is_wanted = false;
    branches_send(FRAME_SURVEY, NULL, 0);
}

void survey_open(const struct plan *plan)
{
    survey.size = plan->size;
    survey.shortest_pause =
        (plan->host_count > 1 ? NETWORK_MILLISECONDS : ONE_NODE_MILLISECONDS) * MILLISECOND;
    survey.pause = survey.shortest_pause;
    survey.timer = loop_timer(ask_agents, NULL);
}

void survey_request(void)
{
    survey.is_wanted = true;
    if (survey.is_under_way)
        return;
    survey.is_under_way = true;
    loop_after(survey.timer, larger(0, survey.last_at + survey.pause - clock_now()));
}

static struct waiter *make_snapshot(struct evbuffer *waits)
{
    struct waiter *snapshot = memory_zeroed(survey.size, sizeof *snapshot);
    for (int rank = 0; rank < survey.size; rank++)
        snapshot[rank].is_gone = true;
    struct rank_wait wait;
    while (evbuffer_remove(waits, &wait, sizeof wait) == sizeof wait)
        snapshot[wait.rank] = wait.waiter;
    waitgraph_mark_live(snapshot, survey.size);
    return snapshot;
}

void survey_evaluate(struct evbuffer *waits)
{
    struct waiter *now = make_snapshot(waits);
    bool is_steady = survey.before && waitgraph_is_steady(survey.before, now, survey.size);
    bool looks_stuck = false;
    for (int rank = 0; rank < survey.size; rank++) {
        bool needs_relief = waitgraph_needs_relief(&now[rank]);
        looks_stuck |= needs_relief;
        if (needs_relief && is_steady)
            branches_send(FRAME_RELIEF, &rank, sizeof rank);
    }
    free(survey.before);
    survey.before = now;
    if (looks_stuck && is_steady) {
        free(now);
        survey.before = NULL;
    }
    survey.pause = looks_stuck ? survey.shortest_pause
                               : smaller(2 * survey.pause, LONGEST_PAUSE_MILLISECONDS * MILLISECOND);
    survey.last_at = clock_now();
    survey.is_under_way = false;
    if (survey.is_wanted)
        survey_request();
}
