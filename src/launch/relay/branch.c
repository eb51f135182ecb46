#include "launch/relay/branch.h"

#include <stdlib.h>

#include "base/clock.h"
#include "launch/loop.h"
#include "launch/relay/local_agent.h"

enum { LAST_WORDS_MILLISECONDS = 500 };

static void on_frame(struct channel *channel, enum frame_kind kind, struct evbuffer *body)
{
    struct branch *branch = CONTAINER_OF(channel, struct branch, channel);
    branch->on_frame(branch, kind, body);
}

static struct failure explain_loss(struct branch *branch)
{
    const char *host = plan_host_name(branch->plan, branch->first_node);
    if (branch->agent_pid != 0) {
        int wait_status = local_agent_reap(branch->agent_pid);
        branch->agent_pid = 0;
        return failure_of_lost_agent(host, wait_status);
    }
    struct failure failure = failure_of_lost_host(host);
    struct tool *shell = &branch->dial.shell;
    if (shell->pid != 0) {
        tool_finish(shell, clock_now() + LAST_WORDS_MILLISECONDS * MILLISECOND);
        char *account = tool_account(shell);
        snprintf(failure.error.message, sizeof failure.error.message, "%s", account);
        free(account);
    }
    return failure;
}

static void on_close(struct channel *channel)
{
    struct branch *branch = CONTAINER_OF(channel, struct branch, channel);
    branch_close(branch);
    struct failure failure = explain_loss(branch);
    branch->on_lost(branch, &failure);
}

static void open_channel(struct branch *branch, int fd)
{
    branch->state = BRANCH_OPEN;
    branch->channel = (struct channel){.on_frame = on_frame, .on_close = on_close};
    channel_open(&branch->channel, loop, fd, fd);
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
    open_channel(branch, fd);
    channel_flush(&branch->channel); /* so that it works while the caller sets itself up */
}

static void on_dialled(struct dial *dial, int fd, struct error *error)
{
    struct branch *branch = CONTAINER_OF(dial, struct branch, dial);
    if (!error) {
        open_channel(branch, fd);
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
    branch->dial.on_outcome = on_dialled;
    dial_start(&branch->dial, branch->plan, branch->first_node);
}

void branch_send(struct branch *branch, enum frame_kind kind, const void *body, size_t length)
{
    if (branch->state == BRANCH_OPEN) {
        channel_send(&branch->channel, kind, body, length);
    } else if (branch->state != BRANCH_CLOSED) {
        if (!branch->early)
            branch->early = evbuffer_new();
        channel_lay_aside(branch->early, kind, body, length);
    }
}

void branch_close(struct branch *branch)
{
    if (branch->state == BRANCH_OPEN)
        channel_close(&branch->channel);
    else if (branch->state == BRANCH_DIALLING)
        dial_cancel(&branch->dial);
    branch->state = BRANCH_CLOSED;
}

void branch_finish(struct branch *branch, int64_t deadline)
{
    if (branch->agent_pid != 0)
        local_agent_reap(branch->agent_pid);
    tool_finish(&branch->dial.shell, deadline);
}
