#include "launch/relay/relay.h"

#include <stdlib.h>
#include <sys/prctl.h>

#include "base/clock.h"
#include "launch/loop.h"
#include "launch/relay/branches.h"
#include "launch/relay/doorway.h"
#include "launch/relay/greeting.h"
#include "launch/relay/healing.h"
#include "launch/relay/outbox.h"
#include "launch/relay/pulse.h"
#include "launch/relay/site_signals.h"

enum { FIRST_CALL_MINUTES = 30 /* other hosts may still be running a site's prologue */ };

static struct {
    struct plan plan;
    const struct contact *contact;
    struct channel parent;
    bool has_parent, has_plan, is_dismissed;
    struct pulse pulse;
    struct event *end_timer; /* runs for as long as the way to the launcher is in doubt */
} relay;

static void give_up(int fd, short what, void *context)
{
    if (!relay.has_parent)
        error_die(error_new(MPI_ERR_OTHER, "no launcher has called %s in %d minutes", relay.contact->address,
                            FIRST_CALL_MINUTES));
    event_base_loopbreak(loop);
}

/* Those below count their grace from now too, so that a whole branch ends at one time. */
static void go_adrift(void)
{
    if (evtimer_pending(relay.end_timer, NULL))
        return;
    branches_tell_relays(FRAME_ADRIFT);
    loop_after(relay.end_timer, relay.plan.depth > 1 ? PULSE_GRACE_MILLISECONDS * MILLISECOND : 0);
}

static void regain_launcher(void)
{
    event_del(relay.end_timer);
    branches_tell_relays(FRAME_MOORED);
}

static void take_plan(struct evbuffer *bytes)
{
    if (!plan_decode(bytes, &relay.plan))
        error_die(error_new(MPI_ERR_INTERN, "the job's plan arrived damaged"));
    relay.has_plan = true;
    relay.plan.depth++;
    struct node_contact own = {relay.plan.first_host, *relay.contact};
    channel_send(&relay.parent, FRAME_CONTACT, &own, sizeof own);
    branches_open(&relay.plan, relay.plan.first_host, outbox_pass);
    branches_dial();
}

static void on_frame(struct channel *parent, enum frame_kind kind, struct evbuffer *body)
{
    int64_t cost = 0;
    switch (kind) {
    case FRAME_PLAN:
        take_plan(body);
        break;
    case FRAME_ADRIFT:
        go_adrift();
        break;
    case FRAME_MOORED:
        regain_launcher();
        break;
    case FRAME_DISMISSED:
        relay.is_dismissed = true;
        event_base_loopbreak(loop);
        break;
    case FRAME_OUTPUT_TAKEN:
        evbuffer_remove(body, &cost, sizeof cost);
        outbox_note_taken(cost);
        branches_send(kind, &cost, sizeof cost);
        break;
    case FRAME_SPAWNED:
        outbox_note_reply(body);
        branches_send(kind, evbuffer_pullup(body, -1), evbuffer_get_length(body));
        break;
    default:
        branches_send(kind, evbuffer_pullup(body, -1), evbuffer_get_length(body));
    }
}

static void on_close(struct channel *parent)
{
    outbox_direct(NULL);
    go_adrift();
}

static void on_pulse_stop(struct pulse *pulse, bool is_silent)
{
    go_adrift();
}

static void open_parent(int read_fd, int write_fd)
{
    relay.has_parent = true;
    relay.parent = (struct channel){.on_frame = on_frame, .on_close = on_close, .plan = &relay.plan};
    channel_open(&relay.parent, loop, read_fd, write_fd);
}

/* The old parent may be alive beyond a partition. If it saw us go, it would call the relays below us. */
static void change_parent(int fd)
{
    channel_abandon(&relay.parent);
    pulse_abandon(&relay.pulse);
    relay.pulse.is_lenient = false; /* ranks are running */
    open_parent(fd, fd);
    struct branch_standing standing = healing_standing();
    channel_send(&relay.parent, FRAME_REJOIN, &standing, sizeof standing);
    outbox_direct(&relay.parent);
    branches_ask_again();
    branches_tell_relays(FRAME_MOORED);
    loop_after(relay.end_timer, relay.plan.silence_seconds * SECOND); /* for the new pulse */
}

static void on_call(enum call_purpose purpose, int fd)
{
    if (!relay.has_parent) {
        event_del(relay.end_timer);
        open_parent(fd, fd);
        outbox_direct(&relay.parent);
    } else if (!relay.has_plan) {
        close(fd);
    } else if (purpose == CALL_FOR_PULSE) {
        pulse_abandon(&relay.pulse);
        pulse_watch(&relay.pulse, fd, relay.plan.silence_seconds);
        regain_launcher();
    } else {
        change_parent(fd);
    }
}

static void meet_parent(const char *identity_variable)
{
    relay.contact = doorway_open(identity_variable ? NULL : getenv("SSH_CONNECTION"), on_call);
    if (!identity_variable) {
        greeting_send(STDOUT_FILENO, NULL);
        open_parent(STDIN_FILENO, STDOUT_FILENO);
        outbox_direct(&relay.parent);
        return;
    }
    const char *identity = getenv(identity_variable);
    if (!identity)
        error_die(error_new(MPI_ERR_OTHER, "the site's launcher has not set %.80s", identity_variable));
    greeting_announce(identity, relay.contact);
    loop_after(relay.end_timer, FIRST_CALL_MINUTES * (60 * SECOND));
    while (!relay.has_parent)
        event_base_loop(loop, EVLOOP_ONCE);
}

void relay_run(const char *identity_variable)
{
    prctl(PR_SET_NAME, "keel-relay");
    branches_fork_agent();
    loop_open(LOOP_ANY_DESCRIPTOR);
    relay.end_timer = loop_timer(give_up, NULL);
    relay.pulse = (struct pulse){.on_stop = on_pulse_stop, .is_lenient = true};
    meet_parent(identity_variable);

    /* A scheduler signals this process too, and the ranks' last output has yet to pass through here. */
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, NULL);
    if (identity_variable)
        site_signals_watch();
    event_base_dispatch(loop);
    if (relay.is_dismissed)
        branches_close();
    else
        branches_desert();
    _exit(0);
}
