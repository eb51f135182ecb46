#include "launch/relay/branches.h"

#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/memory.h"
#include "launch/lookup.h"
#include "launch/relay/below.h"
#include "launch/relay/healing.h"
#include "launch/relay/local_agent.h"
#include "launch/relay/news.h"
#include "launch/relay/parting.h"
#include "launch/relay/routing.h"
#include "launch/relay/tally.h"

enum { CLOSING_SECONDS = 3 };

/* Output that a branch has sent, and that the launcher has yet to take. */
struct debt {
    struct branch *branch;
    int64_t cost;
};

static struct {
    pid_t agent_pid;
    int agent_fd;
    struct evbuffer *debts; /* oldest first */
    int64_t repaid;         /* of the oldest */
} branches;

static void note_contact(struct branch *branch, const struct node_contact *told)
{
    below.plan->hosts[told->node - below.plan->first_host].contact = told->contact;
    if (told->node == branch->first_node)
        branch_take_pulse(branch);
    if (below.plan->depth > 0)
        below_forward(NULL, FRAME_CONTACT, told, sizeof *told);
}

static void pass_output(struct branch *branch, struct evbuffer *body)
{
    size_t length = evbuffer_get_length(body) - sizeof(struct piece_header);
    struct debt debt = {branch, piece_cost((int64_t)length)};
    evbuffer_add(branches.debts, &debt, sizeof debt);
    below.pass_up(FRAME_OUTPUT, body);
}

static void on_frame(struct branch *branch, enum frame_kind kind, struct evbuffer *body)
{
    union {
        int stopped_ranks;
        struct node_contact contact;
        struct branch_standing standing;
        struct node_loss loss;
        struct parted_nodes parted;
    } told;
    evbuffer_copyout(body, &told, sizeof told);
    if (routing_concerns(kind))
        routing_take(branch, kind, evbuffer_pullup(body, -1), evbuffer_get_length(body));
    else if (kind == FRAME_OUTPUT)
        pass_output(branch, body);
    else if (kind == FRAME_FENCE)
        tally_add_fence(branch);
    else if (kind == FRAME_WAITS)
        tally_add_waits(branch, body);
    else if (kind == FRAME_DONE)
        tally_add_done(branch, told.stopped_ranks);
    else if (kind == FRAME_PARTED)
        parting_note(told.parted);
    else if (kind == FRAME_CONTACT)
        note_contact(branch, &told.contact);
    else if (kind == FRAME_REJOIN)
        healing_welcome(branch, &told.standing);
    else if (kind == FRAME_NODE_LOST)
        healing_report(&told.loss);
    else if (news_admit(kind, body))
        below.pass_up(kind, body);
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
    for (int i = 0; i < below.count; i++) {
        struct branch *branch = below.all[i];
        if (branch->state == BRANCH_PLANNED || branch->state == BRANCH_DIALLING) {
            branch_close(branch);
            tally_add_done(branch, 0);
        }
    }
}

static void send_to_rank(int rank, enum frame_kind kind, const void *body, size_t length)
{
    branch_send(below_find(node_map_find(&below.plan->nodes, rank)), kind, body, length);
}

static void send_to_all(enum frame_kind kind, const void *body, size_t length)
{
    for (int i = 0; i < below.count; i++)
        branch_send(below.all[i], kind, body, length);
    if (kind != FRAME_SURVEY && kind != FRAME_STATUS) /* these are soon out of date */
        healing_record(kind, body, length);
    if (kind == FRAME_SURVEY) {
        news_note_survey();
        tally_start_survey(body, length);
    } else if (kind == FRAME_FENCE_PASSED) {
        lookup_forget();
        tally_pass_fence();
    } else if (kind == FRAME_END) {
        give_up_dialling();
    }
}

void branches_send(enum frame_kind kind, const void *body, size_t length)
{
    union {
        int64_t cost;
        int rank;
        struct spawn_ticket ticket;
    } value = {0};
    if (kind == FRAME_OUTPUT_TAKEN || kind == FRAME_RELIEF || kind == FRAME_SPAWNED)
        memcpy(&value, body, smaller((int64_t)length, sizeof value));
    if (routing_concerns(kind))
        routing_take(NULL, kind, body, length);
    else if (kind == FRAME_OUTPUT_TAKEN)
        repay(value.cost);
    else if (kind == FRAME_INPUT || kind == FRAME_RELIEF)
        send_to_rank(value.rank, kind, body, length);
    else if (kind == FRAME_SPAWNED)
        branch_send(below_find(value.ticket.node), kind, body, length);
    else
        send_to_all(kind, body, length);
}

void branches_fork_agent(void)
{
    struct error *error = local_agent_start(&branches.agent_pid, &branches.agent_fd);
    if (error)
        error_die(error);
}

void branches_open(struct plan *plan, int own_node,
                   void (*pass_up)(enum frame_kind kind, struct evbuffer *body))
{
    below.plan = plan;
    below.pass_up = pass_up;
    branches.debts = evbuffer_new();
    struct node_range *parts = memory_zeroed(plan->fan_out + 2, sizeof *parts);
    int count =
        split_nodes((struct node_range){plan->first_host, plan->host_count}, own_node, plan->fan_out, parts);
    struct branch model = {.plan = plan, .on_frame = on_frame, .on_lost = healing_replace};
    for (int i = 0; i < count; i++)
        below_add(&model, parts[i]);
    free(parts);
    if (own_node != NO_HOST)
        branch_adopt_agent(below_find(own_node), branches.agent_pid, branches.agent_fd);
}

void branches_dial(void)
{
    for (int i = 0; i < below.count; i++) {
        if (below.all[i]->state == BRANCH_PLANNED)
            branch_dial(below.all[i]);
    }
}

void branches_tell_relays(enum frame_kind kind)
{
    for (int i = 0; i < below.count; i++) {
        if (below.all[i]->agent_pid == 0)
            branch_send(below.all[i], kind, NULL, 0);
    }
}

void branches_ask_again(void)
{
    routing_ask_again(NULL);
    if (news_awaits_survey())
        below_forward(NULL, FRAME_SURVEY_WANTED, NULL, 0);
}

void branches_flush(void)
{
    for (int i = 0; i < below.count; i++) {
        if (below.all[i]->state == BRANCH_OPEN)
            channel_flush(&below.all[i]->channel);
    }
}

static void hang_up(int64_t patience)
{
    for (int i = 0; i < below.count; i++)
        branch_close(below.all[i]);
    int64_t deadline = clock_now() + patience;
    for (int i = 0; i < below.count; i++)
        branch_finish(below.all[i], deadline);
}

/* The end of a pulse could overtake the dismissal. */
void branches_close(void)
{
    branches_tell_relays(FRAME_DISMISSED);
    for (int i = 0; i < below.count; i++)
        pulse_abandon(&below.all[i]->pulse);
    hang_up(CLOSING_SECONDS * SECOND);
}

void branches_desert(void)
{
    hang_up(0);
}
