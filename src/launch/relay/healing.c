#include "launch/relay/healing.h"

#include <stdlib.h>

#include "base/clock.h"
#include "base/memory.h"
#include "launch/loop.h"
#include "launch/relay/below.h"
#include "launch/relay/journal.h"
#include "launch/relay/parting.h"
#include "launch/relay/routing.h"
#include "launch/relay/tally.h"

/* A loss while its node's ranks may still be running. */
struct suspicion {
    struct node_loss loss;
    struct event *timer;
};

static struct journal broadcasts;
static bool *lost_nodes; /* from the plan's first host on; NULL while there is none */

static bool is_lost(int node)
{
    return lost_nodes && lost_nodes[node - below.plan->first_host];
}

void healing_record(enum frame_kind kind, const void *body, size_t length)
{
    journal_add(&broadcasts, kind, body, length);
}

void healing_report(const struct node_loss *loss)
{
    if (is_lost(loss->node))
        return;
    if (!lost_nodes)
        lost_nodes = memory_zeroed(below.plan->host_count, sizeof *lost_nodes);
    lost_nodes[loss->node - below.plan->first_host] = true;
    below_forward(NULL, FRAME_NODE_LOST, loss, sizeof *loss);
    parting_note((struct parted_nodes){loss->node, 1});
    struct branch *branch = below_find(loss->node);
    if (++branch->lost_count == branch->node_count)
        routing_ask_again(branch);
    tally_review();
}

static void confirm(int fd, short what, void *context)
{
    struct suspicion *suspicion = context;
    healing_report(&suspicion->loss);
    tally_add_done(below_find(suspicion->loss.node), 0);
    event_free(suspicion->timer);
    free(suspicion);
}

/* A job that ends with the node has no survivors to mislead, and should not hear first of the consequences.
 */
static void suspect(const struct branch *branch, const struct failure *failure)
{
    struct suspicion *suspicion = memory_alloc(sizeof *suspicion);
    *suspicion = (struct suspicion){{branch->first_node, *failure}, loop_timer(confirm, suspicion)};
    loop_after(suspicion->timer, larger(0, branch->ranks_end_by - clock_now()));
    if (!below.plan->survives)
        healing_report(&suspicion->loss);
}

static int count_lost(struct node_range range)
{
    int count = 0;
    for (int node = range.first; node < range.first + range.count; node++)
        count += is_lost(node);
    return count;
}

/* Shrinks the branch to its first node, and adds one for each that the lost relay had. Returns how many. */
static int divide(struct branch *branch, struct branch **orphans)
{
    struct node_range *parts = memory_zeroed(below.plan->fan_out + 2, sizeof *parts);
    struct node_range whole = {branch->first_node, branch->node_count};
    int count = split_nodes(whole, whole.first, below.plan->fan_out, parts);
    branch->node_count = 1;
    branch->lost_count = count_lost(parts[0]);
    for (int i = 1; i < count; i++) {
        struct branch orphan = {.plan = branch->plan,
                                .on_frame = branch->on_frame,
                                .on_lost = branch->on_lost,
                                .state = BRANCH_REJOINING,
                                .is_unwatched = branch->is_unwatched,
                                .fences = branch->fences,
                                .owes_waits = branch->owes_waits,
                                .is_done = branch->is_done,
                                .lost_count = count_lost(parts[i])};
        orphans[i - 1] = below_add(&orphan, parts[i]);
    }
    free(parts);
    return count - 1;
}

void healing_replace(struct branch *branch, const struct failure *failure)
{
    if (!tally_has_started()) {
        below_forward(NULL, FRAME_FAILURE, failure, sizeof *failure);
        tally_add_done(branch, 0);
        return;
    }
    struct branch **orphans = memory_zeroed(below.plan->fan_out + 1, sizeof(struct branch *));
    int count = divide(branch, orphans);
    suspect(branch, failure);
    for (int i = 0; i < count; i++)
        branch_adopt_relay(orphans[i]);
    free((void *)orphans);
    if (branch->lost_count > 0)
        routing_ask_again(branch);
    tally_review();
}

void healing_welcome(struct branch *branch, const struct branch_standing *standing)
{
    const struct journal_entry *missed = journal_after(&broadcasts, standing->broadcasts);
    for (; missed; missed = missed->next)
        branch_send(branch, missed->kind, missed->body, missed->length);
    routing_ask_again(branch);
    tally_take_standing(branch, standing);
}

struct branch_standing healing_standing(void)
{
    struct branch_standing standing = {.broadcasts = broadcasts.count};
    tally_describe(&standing);
    return standing;
}

bool healing_has_lost_any(void)
{
    return lost_nodes != NULL;
}
