#include "launch/relay/branches.h"

#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/memory.h"
#include "launch/lookup.h"
#include "launch/relay/branch.h"
#include "launch/relay/local_agent.h"
#include "launch/relay/news.h"
#include "launch/relay/split.h"

enum { CLOSING_SECONDS = 3 };

/* Output that a branch has sent, and that is still to be passed on. */
struct debt {
    struct branch *branch;
    int64_t cost;
};

static struct {
    const struct plan *plan;
    void (*pass_up)(enum frame_kind kind, struct evbuffer *body);
    pid_t agent_pid;
    int agent_fd;
    struct branch *all; /* in the order of their nodes */
    int count;
    int fenced, surveyed, done; /* how many have answered */
    int stopped_ranks;
    struct evbuffer *waits; /* of the survey under way */
    struct evbuffer *debts; /* oldest first */
    int64_t repaid;         /* of the oldest */
} branches;

static int compare_to_branch(const void *node, const void *item)
{
    const struct branch *branch = item;
    int offset = *(const int *)node - branch->first_node;
    return (offset >= branch->node_count) - (offset < 0);
}

/* NULL for a node that is not below. */
static struct branch *branch_of_node(int node)
{
    return bsearch(&node, branches.all, branches.count, sizeof *branches.all, compare_to_branch);
}

/* To a branch, or upwards with NULL. */
static void forward(struct branch *branch, enum frame_kind kind, const void *bytes, size_t length)
{
    if (branch) {
        branch_send(branch, kind, bytes, length);
        return;
    }
    struct evbuffer *body = evbuffer_new();
    evbuffer_add(body, bytes, length);
    branches.pass_up(kind, body);
    evbuffer_free(body);
}

static void answer(const struct value_header *header, const struct value *value, void *asker)
{
    struct evbuffer *body = lookup_encode(header, value);
    forward(asker, FRAME_VALUE, evbuffer_pullup(body, -1), evbuffer_get_length(body));
    evbuffer_free(body);
}

/* `sender` is NULL for the parent. */
static void route_value(struct branch *sender, enum frame_kind kind, const void *bytes, size_t length)
{
    if (kind == FRAME_VALUE) {
        struct evbuffer *body = evbuffer_new();
        evbuffer_add(body, bytes, length);
        lookup_deliver(body);
        evbuffer_free(body);
        return;
    }
    struct value_header header;
    memcpy(&header, bytes, sizeof header);
    if (kind != FRAME_GET || lookup_await(&header, answer, sender))
        forward(branch_of_node(header.home), kind, bytes, length);
}

static bool concerns_value(enum frame_kind kind)
{
    return kind == FRAME_PUT || kind == FRAME_ADD || kind == FRAME_GET || kind == FRAME_VALUE;
}

static void note_done(struct branch *branch, int stopped_ranks)
{
    if (branch->is_done)
        return;
    branch->is_done = true;
    branches.stopped_ranks += stopped_ranks;
    if (++branches.done == branches.count)
        forward(NULL, FRAME_DONE, &branches.stopped_ranks, sizeof branches.stopped_ranks);
}

/* Counts an answer. True for the last, after which the count starts again. */
static bool is_last(int *answers)
{
    *answers = (*answers + 1) % branches.count;
    return *answers == 0;
}

static void on_frame(struct branch *branch, enum frame_kind kind, struct evbuffer *body)
{
    size_t length = evbuffer_get_length(body);
    if (concerns_value(kind)) {
        route_value(branch, kind, evbuffer_pullup(body, -1), length);
    } else if (kind == FRAME_OUTPUT) {
        struct debt debt = {branch, piece_cost((int64_t)(length - sizeof(struct piece_header)))};
        evbuffer_add(branches.debts, &debt, sizeof debt);
        branches.pass_up(kind, body);
    } else if (kind == FRAME_FENCE) {
        if (is_last(&branches.fenced))
            branches.pass_up(kind, body);
    } else if (kind == FRAME_WAITS) {
        evbuffer_add_buffer(branches.waits, body);
        if (is_last(&branches.surveyed))
            branches.pass_up(kind, branches.waits); /* which empties it */
    } else if (kind == FRAME_DONE) {
        int stopped_ranks = 0;
        evbuffer_remove(body, &stopped_ranks, sizeof stopped_ranks);
        note_done(branch, stopped_ranks);
    } else if (news_admit(kind, body)) {
        branches.pass_up(kind, body);
    }
}

/* Also a branch that is done is missed, for the values that it holds. */
static void on_lost(struct branch *branch, const struct failure *failure)
{
    forward(NULL, FRAME_FAILURE, failure, sizeof *failure);
    note_done(branch, 0);
}

static void repay(int64_t cost)
{
    struct debt debt;
    branches.repaid += cost;
    while (evbuffer_copyout(branches.debts, &debt, sizeof debt) == sizeof debt &&
           debt.cost <= branches.repaid) {
        evbuffer_drain(branches.debts, sizeof debt);
        branches.repaid -= debt.cost;
        branch_send(debt.branch, FRAME_OUTPUT_TAKEN, &debt.cost, sizeof debt.cost);
    }
}

static void give_up_dialling(void)
{
    for (struct branch *branch = branches.all; branch < branches.all + branches.count; branch++) {
        if (branch->state == BRANCH_PLANNED || branch->state == BRANCH_DIALLING) {
            branch_close(branch);
            note_done(branch, 0);
        }
    }
}

static void send_to_rank(int rank, enum frame_kind kind, const void *body, size_t length)
{
    branch_send(branch_of_node(node_map_find(&branches.plan->nodes, rank)), kind, body, length);
}

static void send_to_all(enum frame_kind kind, const void *body, size_t length)
{
    for (int i = 0; i < branches.count; i++)
        branch_send(&branches.all[i], kind, body, length);
    if (kind == FRAME_FENCE_PASSED)
        lookup_forget();
    else if (kind == FRAME_SURVEY)
        news_note_survey();
    else if (kind == FRAME_END)
        give_up_dialling();
}

void branches_send(enum frame_kind kind, const void *body, size_t length)
{
    union {
        int64_t cost;
        int rank;
    } value = {0};
    if (kind == FRAME_OUTPUT_TAKEN || kind == FRAME_RELIEF)
        memcpy(&value, body, smaller((int64_t)length, sizeof value));
    if (concerns_value(kind))
        route_value(NULL, kind, body, length);
    else if (kind == FRAME_OUTPUT_TAKEN)
        repay(value.cost);
    else if (kind == FRAME_INPUT || kind == FRAME_RELIEF)
        send_to_rank(value.rank, kind, body, length);
    else
        send_to_all(kind, body, length);
}

void branches_fork_agent(void)
{
    struct error *error = local_agent_start(&branches.agent_pid, &branches.agent_fd);
    if (error)
        error_die(error);
}

void branches_open(const struct plan *plan, int own_node,
                   void (*pass_up)(enum frame_kind kind, struct evbuffer *body))
{
    branches.plan = plan;
    branches.pass_up = pass_up;
    branches.waits = evbuffer_new();
    branches.debts = evbuffer_new();
    struct node_range *parts = memory_zeroed(plan->fan_out + 2, sizeof *parts);
    branches.count =
        split_nodes((struct node_range){plan->first_host, plan->host_count}, own_node, plan->fan_out, parts);
    branches.all = memory_zeroed(branches.count, sizeof *branches.all);
    for (int i = 0; i < branches.count; i++) {
        branches.all[i] = (struct branch){.plan = plan,
                                          .first_node = parts[i].first,
                                          .node_count = parts[i].count,
                                          .on_frame = on_frame,
                                          .on_lost = on_lost};
    }
    free(parts);
    if (own_node != NO_HOST)
        branch_adopt_agent(branch_of_node(own_node), branches.agent_pid, branches.agent_fd);
}

void branches_dial(void)
{
    for (int i = 0; i < branches.count; i++) {
        if (branches.all[i].state == BRANCH_PLANNED)
            branch_dial(&branches.all[i]);
    }
}

void branches_flush(void)
{
    for (int i = 0; i < branches.count; i++) {
        if (branches.all[i].state == BRANCH_OPEN)
            channel_flush(&branches.all[i].channel);
    }
}

void branches_close(void)
{
    for (int i = 0; i < branches.count; i++)
        branch_close(&branches.all[i]);
    int64_t deadline = clock_now() + CLOSING_SECONDS * SECOND;
    for (int i = 0; i < branches.count; i++)
        branch_finish(&branches.all[i], deadline);
}
