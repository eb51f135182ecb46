/* branch.h - one channel downwards: to this host's agent, or to the relay at the head of a range of nodes. */
#pragma once

#include "launch/channel.h"
#include "launch/failure.h"
#include "launch/relay/dial.h"
#include "launch/relay/pulse.h"

enum branch_state {
    BRANCH_PLANNED,
    BRANCH_DIALLING,
    BRANCH_REJOINING, /* its parent was lost, and it has yet to say where it stands */
    BRANCH_OPEN,
    BRANCH_CLOSED,
};

struct branch {
    const struct plan *plan;
    int first_node, node_count;
    void (*on_frame)(struct branch *branch, enum frame_kind kind, struct evbuffer *body);
    void (*on_lost)(struct branch *branch, const struct failure *failure); /* it is closed by then */

    /* What it has answered, for tally.c. */
    int64_t fences;
    bool owes_waits, is_done;
    int lost_count; /* of its nodes */

    enum branch_state state;
    bool is_adopted;
    bool is_unwatched;      /* the call for its pulse has failed, or that for its lost parent's */
    bool awaits_pulse;      /* before its ranks may start */
    bool holds_fence;       /* its first, meanwhile */
    int64_t ranks_end_by;   /* once it is lost: when its first node is sure to have no rank left */
    pid_t agent_pid;        /* of this host's agent, until it is reaped */
    struct evbuffer *early; /* frames sent before it opened; or NULL */
    struct dial dial, pulse_dial;
    struct event *pulse_timer;   /* makes the call; or NULL */
    struct event *refusal_timer; /* tells of its refusal; or NULL */
    struct error *pulse_refusal; /* that has yet to be told; or NULL */
    struct pulse pulse;
    struct channel channel;
};

/* The first five members must be set for these three. The first two send the branch its part of the plan; the
 * last calls a relay that has one, for a branch that is rejoining. */
void branch_adopt_agent(struct branch *branch, pid_t pid, int fd);
void branch_dial(struct branch *branch);
void branch_adopt_relay(struct branch *branch);

/* Call it once the plan has the relay's contact. */
void branch_take_pulse(struct branch *branch);

/* Kept until the branch first opens, and dropped while it rejoins and once it has closed. */
void branch_send(struct branch *branch, enum frame_kind kind, const void *body, size_t length);

/* Hangs up. An agent ends on that, and a relay is adrift. */
void branch_close(struct branch *branch);

/* Waits for its end. Another host is given until `deadline`, a time of clock_now(). */
void branch_finish(struct branch *branch, int64_t deadline);
