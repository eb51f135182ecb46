#include "launch/launcher/step.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/memory.h"
#include "launch/format.h"
#include "launch/keystore.h"
#include "launch/loop.h"
#include "launch/relay/greeting.h"
#include "launch/relay/step_command.h"
#include "launch/relay/tool.h"

enum {
    STRAGGLER_SECONDS = 120, /* between announcements. The first may take as long as the scheduler likes */
    LAST_WORDS_MILLISECONDS = 500,
    CLOSING_SECONDS = 10,
};

static struct {
    struct plan *plan;
    void (*on_outcome)(struct error *error); /* NULL once called */
    struct step_command command;
    struct tool tool;
    struct keystore nodes; /* by identity */
    int missing;
    bool is_doomed; /* a relay has ended unannounced */
    bool is_second;
    struct event *readable, *deadline;
    struct evbuffer *heard;
} step;

static void conclude(struct error *error)
{
    void (*on_outcome)(struct error * error) = step.on_outcome;
    step.on_outcome = NULL;
    event_del(step.deadline);
    on_outcome(error);
}

static const char *first_missing_host(void)
{
    const struct host *host = step.plan->hosts;
    while (host->contact.port[0] != '\0')
        host++;
    return host->name;
}

static void give_up(void)
{
    const struct tool *tool = &step.tool;
    char *account = tool->pid == 0 || tool->complaints[0] ? tool_account(tool)
                                                          : format_string("%s gives no reason", tool->name);
    char others[40] = "";
    if (step.missing > 1)
        snprintf(others, sizeof others, " and %d more", step.missing - 1);
    struct error *error = error_new(MPI_ERR_SPAWN, "cannot start the job on %.150s%s: %s",
                                    first_missing_host(), others, account);
    free(account);
    conclude(
        error_cure(error_cause(error, "step-launch-failed"),
                   "see that Keel is installed under the same path on every host; leave out a faulty one "
                   "with --exclude"));
}

static void start_tool(void);

/* No relay has been called yet, so nothing of the job is lost with the first step. */
static void start_again(void)
{
    tool_finish(&step.tool, clock_now());
    loop_unwatch(step.readable);
    event_del(step.deadline);
    evbuffer_drain(step.heard, evbuffer_get_length(step.heard));
    for (int node = 0; node < step.plan->host_count; node++)
        step.plan->hosts[node].contact = (struct contact){0};
    step.is_second = true;
    start_tool();
}

static void on_failure(int fd, short what, void *context)
{
    if (step.tool.has_lost_message && !step.is_second)
        start_again();
    else
        give_up();
}

/* The launcher has been told to carry on without a task that ends, so only its words tell. */
static void on_complaint(const char *line)
{
    if (step.on_outcome && fnmatch(step.command.lost_task, line, FNM_EXTMATCH) == 0) {
        step.is_doomed = true;
        loop_after(step.deadline, LAST_WORDS_MILLISECONDS * MILLISECOND);
    }
}

static void take_line(const char *line, void *context)
{
    char identity[IDENTITY_ROOM];
    struct contact contact = {0};
    if (!step.on_outcome || !greeting_read_announcement(line, identity, &contact))
        return;
    const struct value *node = keystore_get(&step.nodes, identity);
    struct host *host = node ? &step.plan->hosts[*(const int *)node->bytes] : NULL;
    if (!host || host->contact.port[0] != '\0') {
        conclude(error_cause(error_new(MPI_ERR_SPAWN, "%s started a task '%s' that was not asked for",
                                       step.tool.name, identity),
                             "step-launch-failed"));
        return;
    }
    host->contact = contact;
    if (--step.missing == 0)
        conclude(NULL);
    else if (!step.is_doomed)
        loop_after(step.deadline, STRAGGLER_SECONDS * SECOND);
}

static void on_readable(int fd, short what, void *context)
{
    if (tool_listen(fd, step.heard, take_line, NULL))
        return;
    event_del(step.readable);
    if (step.on_outcome) {
        tool_finish(&step.tool, clock_now() + LAST_WORDS_MILLISECONDS * MILLISECOND);
        on_failure(-1, 0, NULL);
    }
}

static void start_tool(void)
{
    step.missing = step.plan->host_count;
    step.is_doomed = false;
    step.tool = (struct tool){.on_complaint = on_complaint, .lost_message = step.command.lost_message};
    struct error *error = tool_start(&step.tool, &step.command.arguments, &step.command.environment);
    if (error)
        conclude(error);
    else
        step.readable = loop_watch(step.tool.talk, on_readable, NULL);
}

void step_start(struct plan *plan, void (*on_outcome)(struct error *error))
{
    step.command = step_command_make(plan, RELAY_SUBCOMMAND);
    step.nodes = step_command_list_identities(&step.command, plan);
    step.plan = plan;
    step.on_outcome = on_outcome;
    step.deadline = loop_timer(on_failure, NULL);
    step.heard = evbuffer_new();
    start_tool();
}

void step_finish(bool was_whole)
{
    tool_finish(&step.tool, clock_now() + (was_whole ? CLOSING_SECONDS * SECOND : 0));
}
