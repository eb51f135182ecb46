/* `keel check`: its flags, what it records, and its exit status. */
#include <stdlib.h>
#include <string.h>

#include "cli/actions.h"
#include "cli/check/output.h"
#include "cli/commands.h"
#include "cli/parse.h"
#include "doctor/history/history.h"
#include "doctor/history/node_name.h"
#include "launch/format.h"
#include "launch/muster/charge.h"

enum { STATUS_BAD_NODE = 1, STATUS_INCOMPLETE = 3 };

static const char HELP[] =
    "Usage: keel check [--json | --list-bad] [HOST FLAG...]\n\n"
    "Tests the clocks, processors, memory, limits, directories and network of this node, of the\n"
    "allocation or of the hosts given. The status is 1 if a node is bad, and 3 if the check could not\n"
    "be completed.\n\n"
    "  --json                 every finding and measurement, for a program\n"
    "  --list-bad             only the bad nodes, as a list for `sbatch -x`\n\n"
    "Hosts are named as for `keel run`:\n"
    "  -w, --hosts LIST       such as a,b or 'nid[0001-0004]'\n"
    "  -f, --hostfile FILE    a host on each line\n"
    "  -x, --exclude LIST     hosts to leave out\n"
    "  -N, --nodes N          the first N of them\n"
    "  --launcher NAME        ssh, slurm, pals or aprun\n"
    "  --launcher-exec PATH   run this in place of ssh, srun or PALS\n";

typedef void printer(const struct inspection *inspection);

static bool is_for_checks(const struct flag *flag)
{
    static flag_action *const actions[] = {add_hosts,        add_host_file,     exclude_hosts, set_node_count,
                                           set_start_method, set_start_program, ask_for_help};
    for (size_t i = 0; i < COUNT_OF(actions); i++) {
        if (flag->apply == actions[i])
            return true;
    }
    return false;
}

static struct error *choose_form(printer **print, printer *form)
{
    if (*print != output_text && *print != form)
        return error_new(MPI_ERR_ARG, "--json and --list-bad cannot be combined");
    *print = form;
    return NULL;
}

static struct error *parse_words(char **words, struct invocation *invocation, printer **print)
{
    struct error *error = NULL;
    while (*words && !error && invocation->task != TASK_HELP) {
        bool is_json = strcmp(*words, "--json") == 0;
        if (is_json || strcmp(*words, "--list-bad") == 0) {
            error = choose_form(print, is_json ? output_json : output_bad_list);
            words++;
        } else if (!parse_chosen_flag(&words, invocation, is_for_checks, &error)) {
            error = error_cure(error_new(MPI_ERR_ARG, "`keel check` does not take '%.80s'", *words),
                               "name hosts with -w; `keel check --help` lists the flags");
        }
    }
    return error;
}

/* A host that cannot be used may be a mistyped one, or tell of this machine if no other can be used either.
 */
static bool is_its_own_fault(const struct inspection *inspection, int node, bool has_examined_another)
{
    enum attendance_kind kind = inspection->patients[node].kind;
    if (kind == HOST_DOWN)
        return has_examined_another && !node_name_is_address(inspection->checkup.names[node]);
    return kind != HOST_REFUSED;
}

/* Returns how many nodes are bad. */
static int record_faults(const struct inspection *inspection)
{
    const struct checkup *checkup = &inspection->checkup;
    bool has_examined_another = false;
    for (int node = 0; node < checkup->count; node++)
        has_examined_another |=
            checkup->exams[node].stage >= EXAM_MEASURED && node != inspection->hosts.own_host;
    int bad_count = 0;
    for (int node = 0; node < checkup->count; node++) {
        const struct finding *fault = findings_fault(&checkup->findings[node]);
        bad_count += fault != NULL;
        if (!fault || !is_its_own_fault(inspection, node, has_examined_another))
            continue;
        struct charge charge = charge_of_fault(fault);
        history_note(&(struct incident){
            .node = checkup->names[node], .cause = charge.cause, .detail = charge.text, .source = "check"});
    }
    return bad_count;
}

static int conclude(const struct inspection *inspection, printer *print)
{
    int bad_count = record_faults(inspection);
    print(inspection);
    fflush(stdout);
    if (inspection->trouble[0])
        format_line("keel: the check is incomplete: %s", inspection->trouble);
    if (bad_count > 0)
        return STATUS_BAD_NODE;
    return inspection->trouble[0] ? STATUS_INCOMPLETE : 0;
}

int command_check(char **words)
{
    struct invocation invocation = {.dialect = DIALECT_KEEL};
    order_add_program(&invocation.order);
    printer *print = output_text;
    struct inspection inspection = {0};
    struct error *error = parse_words(words, &invocation, &print);
    if (!error && invocation.passed_over.length > 0)
        error = error_new(MPI_ERR_ARG, "--launcher takes ssh, slurm, pals or aprun");
    if (!error && invocation.task != TASK_HELP)
        error = rounds_make(&invocation.order, &inspection);
    int status = 0;
    if (error)
        status = command_fail(error, STATUS_USAGE);
    else if (invocation.task == TASK_HELP)
        fputs(HELP, stdout);
    else
        status = conclude(&inspection, print);
    rounds_clear(&inspection);
    order_clear(&invocation.order);
    words_clear(&invocation.passed_over);
    return status;
}
