#include "launch/relay/branch.h"

#include <stdlib.h>

#include "base/clock.h"
#include "launch/loop.h"
#include "launch/relay/local_agent.h"

enum {
    LAST_WORDS_MILLISECONDS = 500,
    HANG_UP_MILLISECONDS = 300,   /* for a host that is within reach to see that we hung up, and act */
    REFUSAL_MILLISECONDS = 2000,  /* for a remote shell to end after its relay has */
    ADOPTION_MILLISECONDS = 1200, /* TCP repeats a call after a second */
};

static const char *host_of(const struct branch *branch)
{
    return plan_host_name(branch->plan, branch->first_node);
}

static void warn_of_no_pulse(struct branch *branch)
{
    if (!branch->pulse_refusal)
        return;
    struct join_notice notice = {.kind = NOTICE_HOST_UNWATCHED};
    snprintf(notice.words.message, sizeof notice.words.message,
             "a failure of %.100s would go unnoticed: %.300s", host_of(branch),
             branch->pulse_refusal->message);
    error_cure(&notice.words, "let the hosts take TCP connections from this machine and from one another");
    error_free(branch->pulse_refusal);
    branch->pulse_refusal = NULL;
    event_del(branch->refusal_timer);
    struct evbuffer *body = evbuffer_new();
    evbuffer_add(body, &notice, sizeof notice);
    branch->on_frame(branch, FRAME_NOTICE, body);
    evbuffer_free(body);
}

static void on_frame(struct channel *channel, enum frame_kind kind, struct evbuffer *body)
{
    struct branch *branch = CONTAINER_OF(channel, struct branch, channel);
    if (kind == FRAME_REJOIN) {
        branch->state = BRANCH_OPEN;
        branch_take_pulse(branch);
    }
    if (kind == FRAME_DONE)
        warn_of_no_pulse(branch);
    if (kind == FRAME_FENCE && branch->awaits_pulse)
        branch->holds_fence = true;
    else
        branch->on_frame(branch, kind, body);
}

static void allow_start(struct branch *branch)
{
    branch->awaits_pulse = false;
    if (!branch->holds_fence)
        return;
    branch->holds_fence = false;
    struct evbuffer *nothing = evbuffer_new();
    branch->on_frame(branch, FRAME_FENCE, nothing);
    evbuffer_free(nothing);
}

static void lose_relay(struct branch *branch, const struct failure *failure, int margin_milliseconds)
{
    bool has_grace = branch->plan->depth > 0 || branch->is_adopted;
    int milliseconds = margin_milliseconds + (has_grace ? PULSE_GRACE_MILLISECONDS : 0);
    branch->ranks_end_by = clock_now() + milliseconds * MILLISECOND;
    branch->on_lost(branch, failure);
}

static void lose_to_silence(struct branch *branch)
{
    branch_close(branch);
    tool_dismiss(&branch->dial.shell);
    struct failure failure = failure_of_lost_host(host_of(branch));
    snprintf(failure.error.message, sizeof failure.error.message,
             "it stopped answering: the host is down or cut off (KEEL_SILENCE_SECONDS is %d)",
             branch->plan->silence_seconds);
    failure.is_host_silent = true;
    failure.age = branch->plan->silence_seconds * SECOND;
    lose_relay(branch, &failure, PULSE_SKEW_MILLISECONDS);
}

/* A call that this host could not even make says nothing against the other, nor does one behind a firewall. A
 * refusal says only that its relay is gone. */
static void lose_to_failed_call(struct branch *branch, const struct dial *dial, const struct error *error)
{
    if (error->is_shortage)
        error_die(error);
    if (!dial->was_refused && !branch->is_unwatched) {
        lose_to_silence(branch);
        return;
    }
    branch_close(branch);
    struct failure failure = failure_of_lost_host(host_of(branch));
    lose_relay(branch, &failure, PULSE_SKEW_MILLISECONDS);
}

static void lose_to_hang_up(struct branch *branch)
{
    branch_close(branch);
    struct failure failure = failure_of_lost_host(host_of(branch));
    struct tool *shell = &branch->dial.shell;
    if (shell->pid != 0) {
        tool_finish(shell, clock_now() + LAST_WORDS_MILLISECONDS * MILLISECOND);
        char *account = tool_account(shell);
        snprintf(failure.error.message, sizeof failure.error.message, "%s", account);
        free(account);
    }
    lose_relay(branch, &failure, HANG_UP_MILLISECONDS);
}

static void lose_agent(struct branch *branch)
{
    branch_close(branch);
    struct failure failure = failure_of_lost_agent(host_of(branch), local_agent_reap(branch->agent_pid));
    if (local_agent_last_error())
        failure = failure_of_agent(host_of(branch), local_agent_last_error());
    branch->agent_pid = 0;
    branch->on_lost(branch, &failure);
}

static void on_close(struct channel *channel)
{
    struct branch *branch = CONTAINER_OF(channel, struct branch, channel);
    if (branch->agent_pid != 0)
        lose_agent(branch);
    else
        lose_to_hang_up(branch);
}

static void on_pulse_stop(struct pulse *pulse, bool is_silent)
{
    struct branch *branch = CONTAINER_OF(pulse, struct branch, pulse);
    if (is_silent)
        lose_to_silence(branch);
    else
        lose_to_hang_up(branch);
}

static void on_pulse_settled(struct pulse *pulse)
{
    allow_start(CONTAINER_OF(pulse, struct branch, pulse));
}

static void on_refusal_timer(int fd, short what, void *context)
{
    warn_of_no_pulse(context);
}

/* A host that has only been reached by a remote shell may take no other call, and still run the job. */
static void on_pulse_dialled(struct dial *dial, int fd, struct error *error)
{
    struct branch *branch = CONTAINER_OF(dial, struct branch, pulse_dial);
    if (!error) {
        branch->pulse = (struct pulse){
            .on_stop = on_pulse_stop, .on_settled = on_pulse_settled, .is_lenient = !branch->is_adopted};
        pulse_watch_child(&branch->pulse, fd, branch->plan->silence_seconds);
        return;
    }
    if (branch->dial.shell.pid == 0) {
        lose_to_failed_call(branch, dial, error);
        error_free(error);
        return;
    }
    /* A relay that has just died refuses too, and its channel is about to say so. */
    branch->is_unwatched = true;
    branch->pulse_refusal = error;
    branch->refusal_timer = loop_timer(on_refusal_timer, branch);
    loop_after(branch->refusal_timer, REFUSAL_MILLISECONDS * MILLISECOND);
    allow_start(branch);
}

static void on_pulse_timer(int fd, short what, void *context)
{
    struct branch *branch = context;
    branch->pulse_dial = (struct dial){.on_outcome = on_pulse_dialled, .purpose = CALL_FOR_PULSE};
    dial_start(&branch->pulse_dial, branch->plan, branch->first_node);
}

/* A call that fails at once would close the channel under the frame that is being handled. */
void branch_take_pulse(struct branch *branch)
{
    branch->pulse_timer = loop_timer(on_pulse_timer, branch);
    event_active(branch->pulse_timer, EV_TIMEOUT, 0);
}

static void open_channel(struct branch *branch, int fd)
{
    branch->channel = (struct channel){.on_frame = on_frame, .on_close = on_close, .plan = branch->plan};
    channel_open(&branch->channel, loop, fd, fd);
}

static void send_plan(struct branch *branch, int fd)
{
    branch->state = BRANCH_OPEN;
    open_channel(branch, fd);
    struct evbuffer *bytes = evbuffer_new();
    plan_encode(branch->plan, branch->first_node, branch->node_count, bytes);
    channel_pass(&branch->channel, FRAME_PLAN, bytes);
    evbuffer_free(bytes);
    if (branch->early)
        channel_send_laid_aside(&branch->channel, branch->early);
}

void branch_adopt_agent(struct branch *branch, pid_t pid, int fd)
{
    branch->agent_pid = pid;
    send_plan(branch, fd);
    channel_flush(&branch->channel); /* so that it works while the caller sets itself up */
}

/* A firewall that lets only ssh through would hold up each launch, so only a job with survivors waits there.
 */
static void on_dialled(struct dial *dial, int fd, struct error *error)
{
    struct branch *branch = CONTAINER_OF(dial, struct branch, dial);
    if (!error) {
        branch->awaits_pulse = branch->plan->survives || dial->shell.pid == 0;
        send_plan(branch, fd);
        return;
    }
    branch->state = BRANCH_CLOSED;
    struct failure failure = failure_of_launch(1, error);
    snprintf(failure.node, sizeof failure.node, "%s", plan_host_name(branch->plan, branch->first_node));
    branch->on_lost(branch, &failure);
}

void branch_dial(struct branch *branch)
{
    branch->state = BRANCH_DIALLING;
    branch->dial = (struct dial){.on_outcome = on_dialled, .purpose = CALL_FOR_CHANNEL};
    dial_start(&branch->dial, branch->plan, branch->first_node);
}

static void on_orphan_dialled(struct dial *dial, int fd, struct error *error)
{
    struct branch *branch = CONTAINER_OF(dial, struct branch, dial);
    if (!error) {
        open_channel(branch, fd);
        return;
    }
    lose_to_failed_call(branch, dial, error);
    error_free(error);
}

void branch_adopt_relay(struct branch *branch)
{
    branch->is_adopted = true;
    branch->dial = (struct dial){.on_outcome = on_orphan_dialled,
                                 .purpose = CALL_FOR_CHANNEL,
                                 .patience = ADOPTION_MILLISECONDS * MILLISECOND};
    dial_start(&branch->dial, branch->plan, branch->first_node);
}

void branch_send(struct branch *branch, enum frame_kind kind, const void *body, size_t length)
{
    if (branch->state == BRANCH_OPEN) {
        channel_send(&branch->channel, kind, body, length);
    } else if (branch->state == BRANCH_PLANNED || branch->state == BRANCH_DIALLING) {
        if (!branch->early)
            branch->early = evbuffer_new();
        channel_lay_aside(branch->early, kind, body, length);
    }
}

void branch_close(struct branch *branch)
{
    if (branch->state == BRANCH_CLOSED)
        return;
    if (branch->channel.readable)
        channel_close(&branch->channel);
    else
        dial_cancel(&branch->dial);
    if (branch->pulse_timer)
        event_free(branch->pulse_timer);
    if (branch->refusal_timer)
        event_free(branch->refusal_timer);
    error_free(branch->pulse_refusal);
    branch->pulse_refusal = NULL;
    dial_cancel(&branch->pulse_dial);
    pulse_close(&branch->pulse);
    branch->state = BRANCH_CLOSED;
}

void branch_finish(struct branch *branch, int64_t deadline)
{
    if (branch->agent_pid != 0)
        local_agent_reap(branch->agent_pid);
    tool_finish(&branch->dial.shell, deadline);
}
