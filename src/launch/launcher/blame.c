#include "launch/launcher/blame.h"

#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/memory.h"
#include "doctor/history/history.h"
#include "doctor/history/node_name.h"
#include "launch/launcher/scheduler.h"
#include "launch/loop.h"
#include "launch/planner/own_host.h"
#include "launch/relay/tool.h"

enum host_fate {
    HOST_PRESENT,
    HOST_UNREACHED, /* at launch; yet to be judged */
    HOST_SILENT,    /* likewise, but later */
    HOST_GONE,      /* judged, or lost in a way that is not its fault */
};

static struct {
    const struct plan *plan;
    enum host_fate *fates; /* for each node; NULL while all are present */
    struct event *timer;
    bool is_interrupted;
} blame;

void blame_open(const struct plan *plan)
{
    blame.plan = plan;
}

void blame_note_signal(void)
{
    blame.is_interrupted = true;
}

static void record(int node, const char *cause, const char *detail)
{
    const char *name = plan_host_name(blame.plan, node);
    history_note(&(struct incident){.node = node_name_is_loopback(name) ? own_host_name() : name,
                                    .cause = cause,
                                    .detail = detail,
                                    .source = "run"});
}

/* Whether the launcher's own network works. With one other host, only a scheduler can bear that out. */
static bool has_witness(void)
{
    int remote_count = 0;
    for (int node = 0; node < blame.plan->host_count; node++) {
        if (node == blame.plan->own_host)
            continue;
        remote_count++;
        bool has_answered = blame.plan->hosts[node].contact.port[0] != '\0';
        if (has_answered && blame.fates[node] == HOST_PRESENT)
            return true;
    }
    return remote_count == 1 && scheduler_is_in_reach();
}

static bool awaits_judgement(int node)
{
    return blame.fates[node] == HOST_UNREACHED || blame.fates[node] == HOST_SILENT;
}

static void judge(void)
{
    int first = 0;
    while (first < blame.plan->host_count && !awaits_judgement(first))
        first++;
    if (first == blame.plan->host_count)
        return;
    bool are_at_fault = has_witness();
    for (int node = first; node < blame.plan->host_count; node++) {
        if (!awaits_judgement(node))
            continue;
        if (are_at_fault)
            record(node, "node-failure",
                   blame.fates[node] == HOST_SILENT ? "it stopped answering during a job"
                                                    : "it did not answer at the start of a job");
        blame.fates[node] = HOST_GONE;
    }
}

static void on_timer(int fd, short what, void *context)
{
    judge();
}

/* A job that survives may run for days and then be killed outright, so judgement does not wait for its end,
 * but only until any host that was cut off at the same time must have been missed too. */
static void set_fate(int node, enum host_fate fate)
{
    if (!blame.fates) {
        blame.fates = memory_zeroed(blame.plan->host_count, sizeof *blame.fates);
        blame.timer = loop_timer(on_timer, NULL);
    }
    blame.fates[node] = blame.is_interrupted ? HOST_GONE : fate;
    loop_after(blame.timer, 2 * (blame.plan->silence_seconds * SECOND));
}

void blame_note_lost_node(const struct node_loss *loss)
{
    set_fate(loss->node, loss->failure.is_host_silent ? HOST_SILENT : HOST_GONE);
}

/* A refused call or login is a matter of set-up, and a mistyped address looks just like a dead host. */
static bool is_unanswered_call(const struct failure *failure)
{

    bool is_of_launch =
        failure_has_cause(failure, "ssh-launch-failed") || failure_has_cause(failure, "step-launch-failed");
    return is_of_launch && !node_name_is_address(failure->node) &&
           tool_words_mean_silence(failure->error.message);
}

static void note_absent_host(const struct failure *failure)
{
    bool is_unreached = failure->is_host_silent || is_unanswered_call(failure);
    for (int node = 0; node < blame.plan->host_count; node++) {
        if (strcmp(plan_host_name(blame.plan, node), failure->node) == 0)
            set_fate(node, is_unreached ? HOST_UNREACHED : HOST_GONE);
    }
}

void blame_note_failure(const struct failure *failure)
{
    if (failure->rank == NO_RANK && failure->node[0])
        note_absent_host(failure);
    else if (failure->rank != NO_RANK && failure->is_memory_faulty)
        record(node_map_find(&blame.plan->nodes, failure->rank), "faulty-memory",
               "the kernel killed a rank for an error in the node's memory");
}

void blame_close(bool is_done)
{
    if (!blame.fates)
        return;
    if (is_done)
        judge();
    event_free(blame.timer);
    free(blame.fates);
    blame.fates = NULL;
}
