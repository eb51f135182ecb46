#include "launch/relay/relay.h"

#include <stdlib.h>
#include <sys/prctl.h>

#include "launch/loop.h"
#include "launch/relay/branches.h"
#include "launch/relay/doorway.h"
#include "launch/relay/greeting.h"

/* A frame in the backlog is this, then its body. */
struct held_frame {
    enum frame_kind kind;
    size_t length;
};

static struct {
    struct plan plan;
    struct channel parent;
    struct evbuffer *backlog; /* at most a window from each branch, since they are repaid only as it drains */
    int64_t in_flight;
} relay;

static void drain_backlog(void)
{
    struct held_frame held;
    while (relay.in_flight < OUTPUT_WINDOW &&
           evbuffer_remove(relay.backlog, &held, sizeof held) == sizeof held) {
        channel_send_from(&relay.parent, held.kind, NULL, 0, relay.backlog, held.length);
        if (held.kind != FRAME_OUTPUT)
            continue;
        int64_t cost = piece_cost((int64_t)(held.length - sizeof(struct piece_header)));
        relay.in_flight += cost;
        branches_send(FRAME_OUTPUT_TAKEN, &cost, sizeof cost);
    }
}

/* FRAME_DONE must not overtake the output. */
static void pass_up(enum frame_kind kind, struct evbuffer *body)
{
    if (kind != FRAME_OUTPUT && kind != FRAME_DONE) {
        channel_pass(&relay.parent, kind, body);
        return;
    }
    struct held_frame held = {kind, evbuffer_get_length(body)};
    evbuffer_add(relay.backlog, &held, sizeof held);
    evbuffer_add_buffer(relay.backlog, body);
    drain_backlog();
}

static void take_plan(struct evbuffer *bytes)
{
    if (!plan_decode(bytes, &relay.plan))
        error_die(error_new(MPI_ERR_INTERN, "the job's plan arrived damaged"));
    branches_open(&relay.plan, relay.plan.first_host, pass_up);
    branches_dial();
}

static void on_frame(struct channel *parent, enum frame_kind kind, struct evbuffer *body)
{
    if (kind == FRAME_PLAN) {
        take_plan(body);
    } else if (kind == FRAME_OUTPUT_TAKEN) {
        int64_t cost = 0;
        evbuffer_remove(body, &cost, sizeof cost);
        relay.in_flight -= cost;
        drain_backlog();
    } else {
        branches_send(kind, evbuffer_pullup(body, -1), evbuffer_get_length(body));
    }
}

static void on_close(struct channel *parent)
{
    event_base_loopbreak(loop);
}

static void meet_parent(const char *identity_variable)
{
    relay.parent = (struct channel){.on_frame = on_frame, .on_close = on_close};
    if (!identity_variable) {
        greeting_send(STDOUT_FILENO, NULL);
        channel_open(&relay.parent, loop, STDIN_FILENO, STDOUT_FILENO);
        return;
    }
    const char *identity = getenv(identity_variable);
    if (!identity)
        error_die(error_new(MPI_ERR_OTHER, "the site's launcher has not set %.80s", identity_variable));
    int fd = doorway_await_parent(identity);
    channel_open(&relay.parent, loop, fd, fd);
}

void relay_run(const char *identity_variable)
{
    prctl(PR_SET_NAME, "keel-relay");
    branches_fork_agent();
    loop_open(LOOP_ANY_DESCRIPTOR);
    relay.backlog = evbuffer_new();
    meet_parent(identity_variable);

    /* A scheduler signals every process of a job, and the ranks' last output has yet to pass through here. */
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, NULL);
    event_base_dispatch(loop);
    branches_close();
    _exit(0);
}
