/* branch.h - one channel downwards: to this host's agent, or to the relay at the head of a range of nodes. */
#pragma once

#include "launch/channel.h"
#include "launch/failure.h"
#include "launch/relay/dial.h"

enum branch_state { BRANCH_PLANNED, BRANCH_DIALLING, BRANCH_OPEN, BRANCH_CLOSED };

struct branch {
    const struct plan *plan;
    int first_node, node_count;
    void (*on_frame)(struct branch *branch, enum frame_kind kind, struct evbuffer *body);
    void (*on_lost)(struct branch *branch, const struct failure *failure); /* it is closed by then */

    enum branch_state state;
    bool is_done;
    pid_t agent_pid;        /* of this host's agent, until it is reaped */
    struct evbuffer *early; /* frames sent before it opened; or NULL */
    struct dial dial;
    struct channel channel;
};

/* The first five members must be set for these two. Each sends the branch its part of the plan. */
void branch_adopt_agent(struct branch *branch, pid_t pid, int fd);
void branch_dial(struct branch *branch);

/* Kept until the branch opens, and dropped once it has closed. */
void branch_send(struct branch *branch, enum frame_kind kind, const void *body, size_t length);

/* Hangs up, on which everything below ends. */
void branch_close(struct branch *branch);

/* Waits for that. Another host is given until `deadline`, a time of clock_now(). */
void branch_finish(struct branch *branch, int64_t deadline);
