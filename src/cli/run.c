/* `keel run`, mpiexec and mpirun. */
#include <argz.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "cli/commands.h"
#include "cli/paragraph.h"
#include "cli/parse.h"
#include "cli/rank_table.h"
#include "cli/spawned.h"
#include "cli/values.h"
#include "launch/failure.h"
#include "launch/format.h"
#include "launch/launcher/report.h"
#include "launch/launcher/report_file.h"
#include "launch/muster/spares.h"
#include "launch/planner/planner.h"

enum { HELP_COLUMN = 32 };

static void print_flag(const struct flag *flag)
{
    char *usage = format_string("%s %s", flag->names, flag->value_name ? flag->value_name : "");
    if (strlen(usage) < HELP_COLUMN - 3) {
        printf("  %-*s", HELP_COLUMN - 2, usage);
    } else {
        printf("  ");
        paragraph_print(usage, 2);
        printf("%*s", HELP_COLUMN, "");
    }
    paragraph_print(flag->help, HELP_COLUMN);
    free(usage);
}

static void print_help(enum dialect dialect)
{
    printf("Usage: %s [FLAG...] PROGRAM [ARGUMENT...] [: [FLAG...] PROGRAM [ARGUMENT...]]...\n\n"
           "Runs the programs as one MPI job. A flag may be written with one dash or two.\n",
           dialect == DIALECT_KEEL ? "keel run" : "mpiexec");
    for (const struct flag *flag = flag_table; flag < flag_table + flag_count; flag++) {
        if (flag->heading)
            printf("\n%s:\n", flag->heading);
        if (flag_is_in(flag, dialect))
            print_flag(flag);
    }
}

static void mention_passed_over(struct words *flags)
{
    if (flags->length == 0)
        return;
    argz_stringify(flags->bytes, flags->length, ' ');
    format_line("keel: passing over flags that are for another launcher: %s", flags->bytes);
}

static int fail(struct error *error, int status)
{
    error_print(error);

    struct report report = report_of_refusal(error);
    status = report_file_write(&report, failure_status_of_error(error, status));
    report_clear(&report);
    error_free(error);
    return status;
}

static void choose_nodes(struct invocation *invocation)
{
    if (invocation->task == TASK_DRY_RUN) {
        spares_foresee(&invocation->order);
        return;
    }
    struct launch_options *options = &invocation->options;
    int64_t began_at = clock_now();
    spares_choose(&invocation->order, options->timeout > 0 ? began_at + options->timeout : 0);
    options->spent = clock_now() - began_at;
}

static int run_job(struct invocation *invocation)
{
    mention_passed_over(&invocation->passed_over);
    choose_nodes(invocation);
    bool is_dry = invocation->task == TASK_DRY_RUN;
    struct plan plan;
    struct error *error = planner_lay_out(&invocation->order, &plan);
    if (!error && !is_dry)
        error = planner_complete(&invocation->order, &plan);
    if (!error && (is_dry || invocation->shows_placement))
        error = rank_table_print(&plan, is_dry ? stdout : stderr);
    int status = 0;
    if (error) {
        status = fail(error, 1);
    } else if (!is_dry) {
        invocation->options.legacy = spawned_legacy(&invocation->order, &plan, &invocation->options);
        status = launcher_run(&plan, &invocation->options);
        commission_clear(&invocation->options.legacy);
    }
    plan_clear(&plan);
    return status;
}

/* MPICH's and Open MPI's launchers read this variable, and test suites rely on it. */
static struct error *read_timeout_variable(struct launch_options *options)
{
    struct given given = {.name = "MPIEXEC_TIMEOUT", .value = getenv("MPIEXEC_TIMEOUT")};
    bool is_set = given.value && given.value[0] != '\0' && strcmp(given.value, "-1") != 0;
    return is_set ? value_duration(&given, &options->timeout) : NULL;
}

/* MPICH's launcher reads this one. */
static struct error *read_universe_variable(struct order *order)
{
    struct given given = {.name = "MPIEXEC_UNIVERSE_SIZE", .value = getenv("MPIEXEC_UNIVERSE_SIZE")};
    bool is_set = given.value && given.value[0] != '\0';
    return is_set ? value_count(&given, given.value, &order->universe_size) : NULL;
}

static int run_in_dialect(char **words, enum dialect dialect)
{
    struct invocation invocation = {.dialect = dialect, .options.kill_after = KILL_AFTER_SECONDS * SECOND};
    invocation.order.spreads_like_srun = dialect == DIALECT_KEEL;
    struct error *error = read_timeout_variable(&invocation.options);
    if (!error)
        error = read_universe_variable(&invocation.order);
    if (!error)
        error = parse_command_line(words, &invocation);
    if (!error && invocation.task == TASK_RUN && invocation.options.report_path)
        error = report_file_open(invocation.options.report_path);
    int status = 0;
    if (error)
        status = fail(error, STATUS_USAGE);
    else if (invocation.task == TASK_HELP)
        print_help(dialect);
    else if (invocation.task == TASK_VERSION)
        command_print_version();
    else
        status = run_job(&invocation);
    order_clear(&invocation.order);
    words_clear(&invocation.passed_over);
    free(invocation.program_file.text);
    return status;
}

int command_run(char **words)
{
    return run_in_dialect(words, DIALECT_KEEL);
}

int command_mpiexec(char **words)
{
    return run_in_dialect(words, DIALECT_MPIEXEC);
}
