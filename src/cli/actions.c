#include "cli/actions.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "cli/values.h"
#include "launch/format.h"

/* The program that the flag stands before. */
static struct order_program *current(struct invocation *invocation)
{
    return order_last_program(&invocation->order);
}

struct error *set_ranks(struct invocation *invocation, const struct given *given)
{
    return value_count(given, given->value, &current(invocation)->rank_count);
}

struct error *set_universe_size(struct invocation *invocation, const struct given *given)
{
    return value_count(given, given->value, &invocation->order.universe_size);
}

struct error *set_ranks_per_node(struct invocation *invocation, const struct given *given)
{
    int earlier = invocation->order.ranks_per_node;
    struct error *error = value_count(given, given->value, &invocation->order.ranks_per_node);
    if (error || invocation->order.program_count == 1 || earlier == 0 ||
        earlier == invocation->order.ranks_per_node)
        return error;
    error = error_new(MPI_ERR_ARG, "%s applies to the whole job, and was %d for an earlier program",
                      given->name, earlier);
    return error_cure(error, "give each program its own hosts with counts, as in --hosts a:2,b:2");
}

struct error *set_ranks_per_socket(struct invocation *invocation, const struct given *given)
{
    invocation->order.rules.map_by = LEVEL_PACKAGE;
    return value_count(given, given->value, &invocation->order.rules.ranks_per_part);
}

struct error *set_one_rank_per_node(struct invocation *invocation, const struct given *given)
{
    invocation->order.ranks_per_node = 1;
    return NULL;
}

struct error *set_directory(struct invocation *invocation, const struct given *given)
{
    current(invocation)->directory = given->value;
    return NULL;
}

struct error *set_job_directory(struct invocation *invocation, const struct given *given)
{
    invocation->order.directory = given->value;
    return NULL;
}

struct error *set_search_path(struct invocation *invocation, const struct given *given)
{
    invocation->order.search_path = given->value;
    return NULL;
}

struct error *read_program_file(struct invocation *invocation, const struct given *given)
{
    if (invocation->program_file.path)
        return error_new(MPI_ERR_ARG, "%s names a second file of programs, and a job has only one",
                         given->name);
    return text_file_read(given->value, "file of programs", &invocation->program_file);
}

static struct error *check_survival(const struct order *order)
{
    if (!order->survives || !order->keeps_own_mpi)
        return NULL;
    return error_cure(
        error_new(MPI_ERR_ARG,
                  "a job cannot survive deaths with --own-mpi: only Keel's library is told of them"),
        "leave out --own-mpi, or use the other library's own launcher");
}

struct error *keep_own_mpi(struct invocation *invocation, const struct given *given)
{
    invocation->order.keeps_own_mpi = true;
    return check_survival(&invocation->order);
}

struct error *set_survival(struct invocation *invocation, const struct given *given)
{
    invocation->order.survives = true;
    return check_survival(&invocation->order);
}

static bool is_among(const char *word, const char *const words[])
{
    while (*words && strcasecmp(word, *words) != 0)
        words++;
    return *words != NULL;
}

struct error *set_fault_tolerance(struct invocation *invocation, const struct given *given)
{
    if (is_among(given->value, (const char *const[]){"ulfm", "mpi", "yes", "true", NULL}))
        return set_survival(invocation, given);
    if (!is_among(given->value, (const char *const[]){"no", "false", NULL}))
        return error_new(MPI_ERR_ARG, "%s needs ulfm or no, not '%.100s'", given->name, given->value);
    invocation->order.survives = false;
    return NULL;
}

struct error *check_kill_on_bad_exit(struct invocation *invocation, const struct given *given)
{
    if (!given->value || strcmp(given->value, "1") == 0)
        return NULL;
    return error_cure(error_new(MPI_ERR_ARG, "%s takes only 1, not '%.100s'", given->name, given->value),
                      "--survive lets a job go on when ranks fail");
}

static struct error *add_variable(struct variables *variables, const struct given *given)
{
    if (given->value[0] == '\0' || given->value[0] == '=')
        return error_new(MPI_ERR_ARG, "%s needs the name of a variable, not '%.100s'", given->name,
                         given->value);
    char *entry =
        given->second ? format_string("%s=%s", given->value, given->second) : memory_string(given->value);
    words_append(&variables->entries, entry);
    free(entry);
    return NULL;
}

/* As strsep() at commas. Like srun, it passes over those in quotes, and drops quotes around a whole entry. */
static char *take_entry(char **rest)
{
    char *entry = *rest;
    char *end = entry;
    bool is_in_single = false, is_in_double = false;
    for (; *end && (*end != ',' || is_in_single || is_in_double); end++) {
        is_in_single ^= *end == '\'';
        is_in_double ^= *end == '"';
    }
    if (is_in_single || is_in_double) /* so it was only an apostrophe */
        end = strchrnul(entry, ',');
    *rest = *end ? end + 1 : NULL;
    *end = '\0';
    if (end - entry < 2 || !strchr("'\"", entry[0]) || end[-1] != entry[0])
        return entry;
    end[-1] = '\0';
    return entry + 1;
}

/* As in srun's --export, the word ALL brings in the caller's whole environment, and NONE names nothing. */
static void add_only_listed(struct variables *variables, const char *list)
{
    variables->inherits_none = true;
    variables->inherits_all = false;
    char *copy = memory_string(list);
    for (char *rest = copy; rest;) {
        const char *entry = take_entry(&rest);
        if (strcasecmp(entry, "ALL") == 0)
            variables->inherits_none = false;
        else if (entry[0] != '\0' && entry[0] != '=' && strcasecmp(entry, "NONE") != 0)
            words_append(&variables->entries, entry);
    }
    free(copy);
}

struct error *set_variable(struct invocation *invocation, const struct given *given)
{
    return add_variable(&current(invocation)->variables, given);
}

struct error *set_job_variable(struct invocation *invocation, const struct given *given)
{
    return add_variable(&invocation->order.variables, given);
}

struct error *export_variable(struct invocation *invocation, const struct given *given)
{
    bool is_first = invocation->order.program_count == 1;
    return is_first ? set_job_variable(invocation, given) : set_variable(invocation, given);
}

struct error *pass_listed(struct invocation *invocation, const struct given *given)
{
    add_only_listed(&current(invocation)->variables, given->value);
    return NULL;
}

struct error *pass_listed_to_job(struct invocation *invocation, const struct given *given)
{
    add_only_listed(&invocation->order.variables, given->value);
    return NULL;
}

struct error *pass_all(struct invocation *invocation, const struct given *given)
{
    current(invocation)->variables.inherits_all = true;
    return NULL;
}

struct error *pass_all_to_job(struct invocation *invocation, const struct given *given)
{
    invocation->order.variables.inherits_none = false;
    return NULL;
}

struct error *pass_none(struct invocation *invocation, const struct given *given)
{
    current(invocation)->variables.inherits_none = true;
    current(invocation)->variables.inherits_all = false;
    return NULL;
}

struct error *pass_none_to_job(struct invocation *invocation, const struct given *given)
{
    invocation->order.variables.inherits_none = true;
    return NULL;
}

struct error *set_cpus_per_rank(struct invocation *invocation, const struct given *given)
{
    return value_count(given, given->value, &current(invocation)->cpus_per_rank);
}

struct error *set_binding(struct invocation *invocation, const struct given *given)
{
    return value_binding(given, &invocation->order);
}

struct error *set_mapping(struct invocation *invocation, const struct given *given)
{
    return value_mapping(given, &invocation->order);
}

/* The numbers are kept short because hwloc makes a bitmap as long as the largest. */
static bool is_cpu_list(const char *text)
{
    for (long least = 0;;) {
        size_t digits = strspn(text, "0123456789");
        long number = strtol(text, NULL, 10);
        if (digits == 0 || digits > 6 || number < least || !strchr(",-", text[digits]))
            return false;
        if (text[digits] == '\0')
            return true;
        least = text[digits] == '-' ? number : 0;
        text += digits + 1;
    }
}

struct error *set_cpu_list(struct invocation *invocation, const struct given *given)
{
    struct placement_rules *rules = &invocation->order.rules;
    if (!is_cpu_list(given->value) || strlen(given->value) >= sizeof rules->cpu_list)
        return error_new(MPI_ERR_ARG, "%s needs a list such as 0-3,8 of under %zu characters, not '%.100s'",
                         given->name, sizeof rules->cpu_list, given->value);
    snprintf(rules->cpu_list, sizeof rules->cpu_list, "%s", given->value);
    return NULL;
}

struct error *count_hwthreads(struct invocation *invocation, const struct given *given)
{
    invocation->order.rules.hwthreads_are_cores = true;
    return NULL;
}

struct error *ask_for_dry_run(struct invocation *invocation, const struct given *given)
{
    invocation->task = TASK_DRY_RUN;
    return NULL;
}

struct error *show_placement(struct invocation *invocation, const struct given *given)
{
    invocation->shows_placement = true;
    return NULL;
}

struct error *label_as_slurm(struct invocation *invocation, const struct given *given)
{
    invocation->options.label_style = LABEL_SLURM;
    return NULL;
}

struct error *label_as_mpich(struct invocation *invocation, const struct given *given)
{
    invocation->options.label_style = LABEL_MPICH;
    return NULL;
}

struct error *label_as_open_mpi(struct invocation *invocation, const struct given *given)
{
    invocation->options.label_style = LABEL_OPEN_MPI;
    return NULL;
}

struct error *set_input(struct invocation *invocation, const struct given *given)
{
    invocation->order.has_no_input = strcasecmp(given->value, "none") == 0;
    if (invocation->order.has_no_input || strcmp(given->value, "0") == 0)
        return NULL;
    return error_new(MPI_ERR_ARG, "%s needs 0 or none, not '%.100s': only rank 0 can read standard input",
                     given->name, given->value);
}

struct error *set_timeout(struct invocation *invocation, const struct given *given)
{
    return value_duration(given, &invocation->options.timeout);
}

struct error *set_slurm_time(struct invocation *invocation, const struct given *given)
{
    return value_slurm_time(given, &invocation->options.timeout);
}

struct error *set_report(struct invocation *invocation, const struct given *given)
{
    invocation->options.report_path = given->value;
    return NULL;
}

struct error *set_kill_after(struct invocation *invocation, const struct given *given)
{
    return value_duration(given, &invocation->options.kill_after);
}

struct error *ask_for_help(struct invocation *invocation, const struct given *given)
{
    invocation->task = TASK_HELP;
    return NULL;
}

struct error *ask_for_version(struct invocation *invocation, const struct given *given)
{
    invocation->task = TASK_VERSION;
    return NULL;
}

struct error *accept_silently(struct invocation *invocation, const struct given *given)
{
    return NULL;
}

struct error *pass_over(struct invocation *invocation, const struct given *given)
{
    char *text =
        format_string("%s%s%s", given->name, given->value ? " " : "", given->value ? given->value : "");
    words_append(&invocation->passed_over, text);
    free(text);
    return NULL;
}
