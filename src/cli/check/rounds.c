#include "cli/check/rounds.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/memory.h"
#include "cli/check/exam_job.h"
#include "launch/format.h"
#include "launch/muster/charge.h"
#include "launch/muster/roll_call.h"
#include "launch/planner/planner.h"
#include "launch/tree.h"

enum { MOST_JOBS = 10, MOST_REPEATS = 2 };

/* The node in a report with such a cause is only the first that noticed. */
static const char *const SHARED_CAUSES[] = {"network-failure", "no-network-provider",
                                            "wrong-network-interface"};

/* One job, on the hosts that are still present. */
struct round {
    struct plan plan;
    int *nodes; /* for each rank, the position of its host in the inspection */
    struct exam *exams;
};

static void dismiss(struct inspection *inspection, int node, enum attendance_kind kind, const char *cause,
                    const char *account)
{
    struct patient *patient = &inspection->patients[node];
    patient->kind = kind;
    snprintf(patient->cause, sizeof patient->cause, "%s", cause);
    snprintf(patient->account, sizeof patient->account, "%.399s", account);
    inspection->checkup.exams[node] = (struct exam){0};
}

static void call_roll(struct inspection *inspection)
{
    int count = inspection->checkup.count;
    struct attendance *hosts = memory_zeroed(count, sizeof *hosts);
    for (int node = 0; node < count; node++)
        hosts[node].node = node;
    roll_call(&inspection->hosts, hosts, count, 0);
    for (const struct attendance *host = hosts; host < hosts + count; host++) {
        if (!host->absence)
            continue;
        struct charge charge = charge_of_absence(host->absence);
        dismiss(inspection, host->node, host->is_down ? HOST_DOWN : HOST_REFUSED, charge.cause, charge.text);
        error_free(host->absence);
    }
    free(hosts);
}

/* A list is taken in its order, so rank n is on the nth host of it. */
static struct error *plan_round(const struct inspection *inspection, struct order *order, struct round *round)
{
    struct roster *list = &order->programs[0].host_list;
    roster_clear(list);
    for (int node = 0; node < inspection->checkup.count; node++) {
        const struct host *host = &inspection->hosts.hosts[node];
        if (inspection->patients[node].kind != HOST_PRESENT)
            continue;
        round->nodes[list->host_count] = node;
        roster_add(list, &(struct mention){.name = host->name, .user = host->user});
    }
    order->node_count = 0;
    struct error *error = planner_lay_out(order, &round->plan);
    return error ? error : planner_complete(order, &round->plan);
}

static void keep_exams(struct inspection *inspection, const struct round *round)
{
    for (int rank = 0; rank < round->plan.host_count; rank++) {
        struct exam exam = round->exams[rank];
        for (int i = 0; i < exam.link_count; i++)
            exam.links[i].partner = round->nodes[exam.links[i].partner];
        exam_merge(&inspection->checkup.exams[round->nodes[rank]], &exam);
    }
}

static int count_at(const struct round *round, enum exam_stage stage)
{
    int count = 0;
    for (int rank = 0; rank < round->plan.host_count; rank++)
        count += round->exams[rank].stage >= stage;
    return count;
}

/* MPI_Init waits for all, so those that are in it may be waiting for any other. False if none is behind. */
static bool dismiss_laggards(struct inspection *inspection, const struct round *round)
{
    bool are_measured = count_at(round, EXAM_MEASURED) == round->plan.host_count;
    enum exam_stage due = are_measured ? EXAM_DONE : EXAM_MEASURED;
    if (count_at(round, due) == 0)
        return false;
    for (int rank = 0; rank < round->plan.host_count; rank++) {
        if (round->exams[rank].stage < due)
            dismiss(inspection, round->nodes[rank], HOST_HUNG, "node-failure",
                    are_measured ? "it hung while it exchanged messages" : "it hung while it was examined");
    }
    return true;
}

static bool dismiss_culprit(struct inspection *inspection, const struct round *round,
                            const struct job_end *end)
{
    for (size_t i = 0; i < COUNT_OF(SHARED_CAUSES); i++) {
        if (strcmp(end->cause, SHARED_CAUSES[i]) == 0)
            return false;
    }
    for (int rank = 0; rank < round->plan.host_count; rank++) {
        if (strcasecmp(plan_host_name(&round->plan, rank), end->node) != 0)
            continue;
        bool is_down = strcmp(end->cause, "node-failure") == 0;
        dismiss(inspection, round->nodes[rank], is_down ? HOST_DOWN : HOST_CRASHED,
                is_down ? end->cause : "examiner-failed", end->summary);
        return true;
    }
    return false;
}

static int count_patients(const struct inspection *inspection, enum attendance_kind kind)
{
    int count = 0;
    for (int node = 0; node < inspection->checkup.count; node++)
        count += inspection->patients[node].kind == kind;
    return count;
}

/* Returns whether the job is to be repeated without some host. */
static bool run_round(struct inspection *inspection, struct round *round)
{
    struct job_end end = exam_job_run(&round->plan, round->exams);
    keep_exams(inspection, round);
    inspection->trouble[0] = '\0';
    if (count_at(round, EXAM_DONE) == round->plan.host_count)
        return false;
    bool has_lost_any =
        end.has_stalled ? dismiss_laggards(inspection, round) : dismiss_culprit(inspection, round, &end);
    if (count_patients(inspection, HOST_PRESENT) > 0)
        snprintf(inspection->trouble, sizeof inspection->trouble, "%s",
                 end.has_stalled ? "the examiners got no further, and none was behind the others"
                                 : end.summary);
    return has_lost_any;
}

static struct error *examine(struct inspection *inspection, struct order *order, bool *has_lost_any)
{
    int count = inspection->checkup.count;
    struct round round = {.nodes = memory_zeroed(count, sizeof *round.nodes),
                          .exams = memory_zeroed(count, sizeof *round.exams)};
    struct error *error = plan_round(inspection, order, &round);
    *has_lost_any = !error && run_round(inspection, &round);
    plan_clear(&round.plan);
    free(round.nodes);
    free(round.exams);
    return error;
}

static void judge(struct inspection *inspection)
{
    struct checkup *checkup = &inspection->checkup;
    for (int node = 0; node < checkup->count; node++)
        checkup->findings[node].count = 0;
    judgement_of_nodes(checkup);
    if (!judgement_of_links(checkup) && !inspection->trouble[0])
        snprintf(inspection->trouble, sizeof inspection->trouble,
                 "messages failed between some nodes, and no end can be blamed");
}

/* An examiner has measured a faulty clock several times already. */
static bool needs_second_opinion(const struct checkup *checkup)
{
    for (int node = 0; node < checkup->count; node++) {
        if (findings_fault(&checkup->findings[node]) && clocks_are_sound(checkup->exams[node].clocks))
            return true;
    }
    return false;
}

/* Examiners that fail on most nodes tell of the installation or the user's limits, and not of the nodes. */
static bool are_crashes_widespread(const struct inspection *inspection)
{
    int crashes = count_patients(inspection, HOST_CRASHED);
    bool has_any_passed = false;
    for (int node = 0; node < inspection->checkup.count; node++)
        has_any_passed |= inspection->checkup.exams[node].stage == EXAM_DONE;
    /* A job finds one crash, so the jobs may run out long before most nodes have had theirs. */
    return crashes > count_patients(inspection, HOST_PRESENT) || (crashes > 1 && !has_any_passed);
}

static void add_absences(struct inspection *inspection)
{
    bool is_widespread = are_crashes_widespread(inspection);
    for (int node = 0; node < inspection->checkup.count; node++) {
        const struct patient *patient = &inspection->patients[node];
        struct fault fault = {SEVERITY_BAD, patient->cause, "keep jobs off the node, and tell the site"};
        if (patient->kind == HOST_REFUSED)
            fault.cure = "see that the name is right, that you may log in, and that Keel is at the same path";
        if (patient->kind == HOST_CRASHED && is_widespread) {
            fault =
                (struct fault){SEVERITY_WARNING, patient->cause, "see whether `keel run` works here at all"};
            snprintf(inspection->trouble, sizeof inspection->trouble,
                     "the examiner failed on too many nodes");
        }
        if (patient->kind != HOST_PRESENT)
            findings_add(&inspection->checkup.findings[node], &fault, "it answers", "%s", patient->account);
    }
}

/* The examiner works elsewhere, so that a host that lacks the working directory can still start it. */
static struct error *order_examiners(struct order *order)
{
    char *directory = getcwd(NULL, 0);
    if (!directory)
        return error_os(MPI_ERR_OTHER, errno, "cannot find the working directory");
    char *path = format_string("%s/lib/keel/examiner", tree_root());
    words_append(&order->programs[0].arguments, path);
    words_append(&order->programs[0].arguments, directory);
    free(path);
    free(directory);
    order->directory = "/";
    order->ranks_per_node = 1;
    order->rules.bind_to = LEVEL_NODE;
    order->has_no_input = true;
    return NULL;
}

static void admit_hosts(struct inspection *inspection)
{
    int count = inspection->hosts.host_count;
    inspection->patients = memory_zeroed(count, sizeof *inspection->patients);
    inspection->checkup = (struct checkup){.count = count,
                                           .names = (const char **)memory_zeroed(count, sizeof(char *)),
                                           .exams = memory_zeroed(count, sizeof(struct exam)),
                                           .findings = memory_zeroed(count, sizeof(struct findings))};
    for (int node = 0; node < count; node++)
        inspection->checkup.names[node] = plan_host_name(&inspection->hosts, node);
}

struct error *rounds_make(struct order *order, struct inspection *inspection)
{
    *inspection = (struct inspection){0};
    struct error *error = order_examiners(order);
    if (!error)
        error = planner_lay_out(order, &inspection->hosts);
    if (error)
        return error;
    admit_hosts(inspection);
    call_roll(inspection);
    for (int jobs = 0, repeats = 0; jobs < MOST_JOBS && count_patients(inspection, HOST_PRESENT) > 0;
         jobs++) {
        bool has_lost_any = false;
        error = examine(inspection, order, &has_lost_any);
        if (error)
            return error;
        judge(inspection);
        if (!has_lost_any && (!needs_second_opinion(&inspection->checkup) || repeats++ == MOST_REPEATS))
            break;
    }
    add_absences(inspection);
    return NULL;
}

void rounds_clear(struct inspection *inspection)
{
    plan_clear(&inspection->hosts);
    free(inspection->patients);
    free((void *)inspection->checkup.names);
    free(inspection->checkup.exams);
    free(inspection->checkup.findings);
}
