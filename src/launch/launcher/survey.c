#include "launch/launcher/survey.h"

#include <stdlib.h>

#include "base/clock.h"
#include "base/list.h"
#include "base/memory.h"
#include "launch/loop.h"
#include "launch/relay/branches.h"

static const int64_t NEVER = INT64_MAX;

/* Somebody who waits for a snapshot with places. */
struct client {
    struct list link;
    int64_t deadline;
    bool is_being_served; /* by the survey that is under way */
    struct event *timer;
    survey_handler *on_done;
    void *context;
};

static struct {
    int size;
    const struct inquiry *inquiry;
    survey_handler *on_snapshot;
    int64_t last_at, pause;
    bool is_under_way, has_places;
    struct list clients;
    struct event *timer;
} survey;

static struct client *client_at(struct list *link)
{
    return CONTAINER_OF(link, struct client, link);
}

/* A quarter of the time is left for the way down and back. */
static int64_t enrol_clients(void)
{
    int64_t deadline = NEVER;
    for (struct list *at = survey.clients.next; at != &survey.clients; at = at->next) {
        client_at(at)->is_being_served = true;
        deadline = smaller(deadline, client_at(at)->deadline);
    }
    return deadline == NEVER ? 0 : larger((deadline - clock_now()) / 4 * 3, 1);
}

static void ask_agents(int fd, short what, void *context)
{
    struct survey_order order = {survey.inquiry->number, enrol_clients()};
    survey.is_under_way = true;
    survey.has_places = order.time_to_locate > 0;
    survey.pause = NEVER;
    struct evbuffer *body = evbuffer_new();
    evbuffer_add(body, &order, sizeof order);
    if (survey.inquiry->suspects)
        evbuffer_add(body, survey.inquiry->suspects, inquiry_suspects_bytes(survey.size));
    branches_send(FRAME_SURVEY, evbuffer_pullup(body, -1), evbuffer_get_length(body));
    evbuffer_free(body);
}

void survey_open(const struct plan *plan, const struct inquiry *inquiry, survey_handler *on_snapshot)
{
    survey.size = plan->size;
    survey.inquiry = inquiry;
    survey.on_snapshot = on_snapshot;
    survey.pause = NEVER;
    list_init(&survey.clients);
    survey.timer = loop_timer(ask_agents, NULL);
}

void survey_schedule(int64_t nanoseconds)
{
    survey.pause = smaller(survey.pause, nanoseconds);
    if (!survey.is_under_way && survey.pause != NEVER)
        loop_after(survey.timer, larger(0, survey.last_at + survey.pause - clock_now()));
}

static void dismiss(struct client *client, struct snapshot *snapshot)
{
    list_remove(&client->link);
    event_free(client->timer);
    client->on_done(snapshot, client->context);
    free(client);
}

static void on_deadline(int fd, short what, void *client)
{
    dismiss(client, NULL);
}

void survey_with_places(int64_t nanoseconds, survey_handler *on_done, void *context)
{
    struct client *client = memory_alloc(sizeof *client);
    *client = (struct client){.deadline = clock_now() + nanoseconds,
                              .timer = loop_timer(on_deadline, client),
                              .on_done = on_done,
                              .context = context};
    list_append(&survey.clients, &client->link);
    loop_after(client->timer, nanoseconds);
    survey_schedule(0);
}

static struct snapshot read_snapshot(struct evbuffer *waits)
{
    struct snapshot snapshot = {survey.size, memory_zeroed(survey.size, sizeof *snapshot.waiters), NULL};
    if (survey.has_places)
        snapshot.places = memory_zeroed(survey.size, sizeof *snapshot.places);
    struct rank_wait wait;
    while (evbuffer_remove(waits, &wait, sizeof wait) == sizeof wait) {
        snapshot.waiters[wait.rank] = wait.waiter;
        struct source_place place;
        if (wait.has_place && evbuffer_remove(waits, &place, sizeof place) > 0 && snapshot.places)
            snapshot.places[wait.rank] = place;
    }
    return snapshot;
}

void survey_evaluate(struct evbuffer *waits)
{
    struct snapshot snapshot = read_snapshot(waits);
    survey.on_snapshot(&snapshot, NULL);
    for (struct list *at = survey.clients.next, *next = NULL; at != &survey.clients; at = next) {
        next = at->next;
        if (client_at(at)->is_being_served)
            dismiss(client_at(at), &snapshot);
    }
    free(snapshot.waiters);
    free(snapshot.places);
    survey.last_at = clock_now();
    survey.is_under_way = false;
    survey_schedule(NEVER);
}
