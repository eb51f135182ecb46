#include "launch/launcher/report.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "launch/launcher/deaths.h"
#include "launch/launcher/suspects.h"
#include "launch/launcher/wording.h"
#include "launch/planner/hostlist.h"

enum { MOST_GROUPS = 4, LONGEST_HOST_LIST = 120 };

static bool has_rank(const struct plan *plan, const struct failure *failure)
{
    return failure->rank >= 0 && failure->rank < plan->size;
}

static void name_culprit(struct report *report, const struct plan *plan, const struct failure *failure)
{
    if (has_rank(plan, failure)) {
        report->rank = failure->rank;
        report_set(&report->node, "%s", plan_host_of_rank(plan, failure->rank));
    }
    if (failure->node[0])
        report_set(&report->node, "%s", failure->node);
}

/* That of a spawned job is left open, since it may become the message of MPI_ERR_SPAWN. */
static void set_headline(struct report *report, const struct plan *plan, const struct failure *failure)
{
    char job[40] = "the job failed: ";
    if (plan->spawn_number != 0)
        snprintf(job, sizeof job, "in spawned job %d, ", plan->spawn_number);
    if (!has_rank(plan, failure)) {
        report_set(&report->headline, "%s%s", job, failure->headline);
        return;
    }
    char program[128] = "";
    if (plan->program_count > 1 || plan->spawn_number != 0)
        snprintf(program, sizeof program, " (%.100s)",
                 basename(plan->programs[plan_appnum(plan, failure->rank)].path));
    report_set(&report->headline, "%srank %d%s on %s %s", job, failure->rank, program,
               plan_host_of_rank(plan, failure->rank), failure->headline);
}

static void add_when(struct report *report, const struct plan *plan, const struct outcome *outcome)
{
    struct phrase duration = wording_duration(outcome->failed_after);
    if (outcome->failure.rank != NO_RANK && plan->size > 1)
        report_add(report, "when", "after %s, first of %d ranks to fail", duration.text, plan->size);
    else
        report_add(report, "when", "after %s", duration.text);
}

static void add_details(struct report *report, const struct failure *failure)
{
    report_add(report, "detail", "%s", failure->error.message);
    report_add(report, "detail", "%s", failure->backtrace.signal_detail);
    for (int i = 0; i < failure->evidence_count; i++)
        report_add(report, "detail", "%s", failure->evidence[i]);
    report_add(report, "stderr", "%s", failure->last_line);
}

/* Folded, in the plan's order. The caller frees it. */
static char *list_lost_hosts(const struct plan *plan, const struct ranks *lost)
{
    const char **names = memory_zeroed(plan->host_count, sizeof *names);
    for (int i = 0; i < lost->size; i++)
        names[ranks_at(lost, i)] = plan_host_name(plan, ranks_at(lost, i));
    int count = 0;
    for (int node = 0; node < plan->host_count; node++) {
        if (names[node])
            names[count++] = names[node];
    }
    char *list = hostlist_fold(names, count);
    free(names);
    return list;
}

static void add_lost_hosts(struct report *report, const struct plan *plan)
{
    const struct ranks *lost = deaths_lost_nodes();
    if (lost->size < 2)
        return;
    char *list = list_lost_hosts(plan, lost);
    report_add(report, "detail", "%d hosts were lost in all: %.*s%s", lost->size, LONGEST_HOST_LIST, list,
               strlen(list) > LONGEST_HOST_LIST ? "..." : "");
    free(list);
}

static void add_stack(struct report *report, const struct backtrace *backtrace)
{
    for (int i = 0; i < backtrace->count; i++) {
        char place[PLACE_TEXT_BYTES];
        trace_format_place(&backtrace->frames[i], place);
        bool has_more = backtrace->is_cut && i == backtrace->count - 1;
        report_add(report, "stack", "%s%s", place, has_more ? ", and its callers" : "");
    }
}

static void add_stopped_count(struct report *report, int count)
{
    if (count == 1)
        report_add(report, "others", "1 rank was still running and was stopped");
    else if (count > 1)
        report_add(report, "others", "%d ranks were still running and were stopped", count);
}

static char *describe_without(const struct stand *stand, int rank)
{
    struct stand rest = *stand;
    rest.ranks = (struct ranks){0};
    for (int i = 0; i < stand->ranks.size; i++) {
        if (ranks_at(&stand->ranks, i) != rank)
            ranks_append(&rest.ranks, ranks_at(&stand->ranks, i));
    }
    char *line = standing_describe(&rest, TENSE_PAST);
    ranks_clear(&rest.ranks);
    return line;
}

static void add_others(struct report *report, const struct outcome *outcome)
{
    const char *label = outcome->failure.rank == NO_RANK ? "where" : "others";
    int shown = 0;
    int hidden_groups = 0;
    int hidden_ranks = 0;
    for (int i = 0; i < outcome->standing.count; i++) {
        const struct stand *stand = &outcome->standing.stands[i];
        if (stand->ranks.size == 1 && ranks_at(&stand->ranks, 0) == outcome->failure.rank)
            continue;
        if (shown == MOST_GROUPS) {
            hidden_groups++;
            hidden_ranks += stand->ranks.size;
            continue;
        }
        char *line = describe_without(stand, outcome->failure.rank);
        report_add(report, label, "%s", line);
        free(line);
        shown++;
    }
    if (hidden_groups > 0)
        report_add(report, label, "and %d more, in %d other state%s", hidden_ranks, hidden_groups,
                   hidden_groups == 1 ? "" : "s");
    if (shown == 0)
        add_stopped_count(report, outcome->stopped_count);
}

/* A crash's cure depends on how much its backtrace tells. */
static void set_cure(struct report *report, const struct failure *failure)
{
    const struct backtrace *backtrace = &failure->backtrace;
    const struct source_place *place = &backtrace->frames[backtrace->culprit];
    const char *cure = failure->error.cure;
    if (strstr(backtrace->signal_detail, "stack overflow"))
        report_set(&report->cure, "`ulimit -s unlimited` (OMP_STACKSIZE for threads), unless the stack shows "
                                  "a recursion without end");
    else if (backtrace->count > 0 && place->line > 0 && cure[0] == '\0')
        report_set(&report->cure, "look at %s:%d", place->file, place->line);
    else if (backtrace->count > 0 && place->line == 0 && failure->signal != 0)
        report_set(&report->cure, "rebuild with -g to see source lines; %s", cure);
    else
        report_set(&report->cure, "%s", cure);
}

struct report report_of_refusal(const struct error *error)
{
    struct report report = report_new(error->cause[0] ? error->cause : "launch-failed", CERTAINTY_CERTAIN);
    report_set(&report.headline, "%s", error->message);
    report_set(&report.cure, "%s", error->cure);
    return report;
}

struct report report_of_outcome(const struct plan *plan, const struct outcome *outcome)
{
    const struct failure *failure = &outcome->failure;
    if (!outcome->has_failed) {
        struct report report = report_new("none", CERTAINTY_CERTAIN);
        report_set(&report.headline, "the job succeeded");
        return report;
    }
    if (failure->is_at_launch) {
        struct report report = report_of_refusal(&failure->error);
        name_culprit(&report, plan, failure);
        suspects_mention(&report);
        return report;
    }
    struct report report =
        report_new(failure->error.cause, failure->is_probable ? CERTAINTY_PROBABLE : CERTAINTY_CERTAIN);
    name_culprit(&report, plan, failure);
    set_headline(&report, plan, failure);
    add_when(&report, plan, outcome);
    suspects_mention(&report);
    add_details(&report, failure);
    add_lost_hosts(&report, plan);
    add_stack(&report, &failure->backtrace);
    add_others(&report, outcome);
    set_cure(&report, failure);
    return report;
}
