#include "cli/spawned.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "doctor/history/history.h"
#include "launch/output_lock.h"
#include "launch/planner/planner.h"

/* Its strings belong to the commission. */
struct spawned {
    struct order order;
    struct launch_options options;
    struct kinship kinship;
    const char *port, *origin;
    int number;
    int64_t universe_size, relative_count;
    struct mention seat;
};

static void bequeath_variables(const struct variables *variables, struct commission *legacy)
{
    const struct words *entries = &variables->entries;
    for (const char *entry = words_next(entries, NULL); entry; entry = words_next(entries, entry))
        commission_add(legacy, CLAUSE_VARIABLE, entry);
}

struct commission spawned_legacy(const struct order *order, const struct plan *plan,
                                 const struct launch_options *options)
{
    struct commission legacy = {0};
    if (!variables_inherit(&order->variables,
                           order->programs ? &order->programs[0].variables : &order->variables))
        commission_add(&legacy, CLAUSE_NO_ENVIRONMENT, "");
    bequeath_variables(&order->variables, &legacy);
    if (order->programs)
        bequeath_variables(&order->programs[0].variables, &legacy);
    if (order->has_start_method)
        commission_add_number(&legacy, CLAUSE_START_METHOD, order->start_method);
    if (order->start_program)
        commission_add(&legacy, CLAUSE_START_PROGRAM, order->start_program);
    commission_add(&legacy, CLAUSE_CPU_LIST, order->rules.cpu_list);
    commission_add_number(&legacy, CLAUSE_SURVIVES, order->survives);
    commission_add_number(&legacy, CLAUSE_UNIVERSE_SIZE, plan->universe_size);
    commission_add_number(&legacy, CLAUSE_LABEL_STYLE, options->label_style);
    commission_add_number(&legacy, CLAUSE_KILL_AFTER, options->kill_after);
    commission_add(&legacy, CLAUSE_IDENTITY, history_identity());
    return legacy;
}

static int inherited_descriptor(const char *entry)
{
    int fd = (int)commission_number(entry);
    fcntl(fd, F_SETFD, FD_CLOEXEC);
    return fd;
}

/* The kernel leaves out the processors that a control group forbids. */
static void unbind(void)
{
    cpu_set_t all;
    memset(&all, UCHAR_MAX, sizeof all);
    sched_setaffinity(0, sizeof all, &all);
}

/* The planner would let a program without hosts share those of the one before it. */
static void end_program(struct order *order, int rank_count)
{
    struct order_program *program = order_last_program(order);
    program->rank_count = rank_count;
    if (program->host_list.host_count == 0 && order->program_count > 1 &&
        program[-1].host_list.host_count > 0)
        roster_add(&program->host_list, &(struct mention){.name = "localhost"});
}

static struct error *read_clause_of_program(struct spawned *job, const char *entry)
{
    struct order_program *program = order_last_program(&job->order);
    const char *text = commission_text(entry);
    switch (commission_clause(entry)) {
    case CLAUSE_ARGUMENT:
        words_append(&program->arguments, text);
        break;
    case CLAUSE_DIRECTORY:
        program->directory = text;
        break;
    case CLAUSE_SEARCH_PATH:
        program->search_path = text;
        break;
    case CLAUSE_HOSTS:
        return roster_add_list(&program->host_list, text);
    case CLAUSE_SEAT_USER:
        job->seat.user = text;
        break;
    case CLAUSE_SEAT_HOST:
        job->seat.name = text;
        break;
    case CLAUSE_SEAT_RANKS:
        job->seat.slots = (int)commission_number(entry);
        roster_add(&program->host_list, &job->seat);
        job->seat = (struct mention){0};
        break;
    default:
        end_program(&job->order, (int)commission_number(entry));
    }
    return NULL;
}

static void read_clause_of_job(struct spawned *job, const char *entry)
{
    struct order *order = &job->order;
    const char *text = commission_text(entry);
    switch (commission_clause(entry)) {
    case CLAUSE_RELEASE: /* load() has checked it */
        break;
    case CLAUSE_PORT:
        job->port = text;
        break;
    case CLAUSE_ORIGIN:
        job->origin = text;
        break;
    case CLAUSE_PROGRAM:
        words_append(&order_add_program(order)->arguments, text);
        break;
    case CLAUSE_NUMBER:
        job->number = (int)commission_number(entry);
        break;
    case CLAUSE_UNIVERSE_SIZE:
        job->universe_size = commission_number(entry);
        break;
    case CLAUSE_RELATIVES:
        job->relative_count = commission_number(entry);
        break;
    case CLAUSE_VARIABLE:
        words_append(&order->variables.entries, text);
        break;
    case CLAUSE_NO_ENVIRONMENT:
        order->variables.inherits_none = true;
        break;
    case CLAUSE_START_METHOD:
        order->has_start_method = true;
        order->start_method = (enum start_method)commission_number(entry);
        break;
    case CLAUSE_START_PROGRAM:
        order->start_program = text;
        break;
    case CLAUSE_CPU_LIST:
        snprintf(order->rules.cpu_list, sizeof order->rules.cpu_list, "%s", text);
        break;
    case CLAUSE_SURVIVES:
        order->survives = commission_number(entry) != 0;
        break;
    case CLAUSE_LABEL_STYLE:
        job->options.label_style = (enum label_style)commission_number(entry);
        break;
    case CLAUSE_KILL_AFTER:
        job->options.kill_after = commission_number(entry);
        break;
    case CLAUSE_IDENTITY:
        history_adopt_identity(text);
        break;
    case CLAUSE_HEAD_FD:
        job->kinship.head_fd = inherited_descriptor(entry);
        break;
    case CLAUSE_PATRON_FD:
        job->kinship.patron_fd = inherited_descriptor(entry);
        break;
    case CLAUSE_OUTPUT_LOCK_FD:
        output_lock_adopt(inherited_descriptor(entry));
        break;
    default: /* CLAUSE_UNBIND */
        unbind();
    }
}

/* It reads on after an error, to learn whom to tell. */
static struct error *read_clauses(const struct commission *commission, struct spawned *job)
{
    struct error *error = NULL;
    for (const char *entry = commission_next(commission, NULL); entry;
         entry = commission_next(commission, entry)) {
        enum clause clause = commission_clause(entry);
        if (clause > CLAUSE_PROGRAM && clause <= CLAUSE_SEAT_RANKS)
            error = error_first(error, read_clause_of_program(job, entry));
        else
            read_clause_of_job(job, entry);
    }
    return error;
}

static struct error *load(struct commission *commission)
{
    struct error *error = commission_load(STDIN_FILENO, commission);
    if (error)
        return error;
    const char *first = commission->bytes;
    if (commission_clause(first) == CLAUSE_RELEASE && strcmp(commission_text(first), KEEL_VERSION) == 0)
        return NULL;
    error = error_new(MPI_ERR_SPAWN, "the request to spawn is not from a library of Keel " KEEL_VERSION);
    return error_cause(error, "launcher-mismatch");
}

static struct error *make_plan(const struct spawned *job, struct plan *plan)
{
    if (chdir(job->origin) != 0 || setenv("PWD", job->origin, true) != 0)
        return error_cure(error_os(MPI_ERR_SPAWN, errno, "the launcher cannot enter %.400s", job->origin),
                          "spawn from a directory that every host has");
    struct error *error = planner_lay_out(&job->order, plan);
    if (!error)
        error = planner_complete(&job->order, plan);
    plan->spawn_number = job->number;
    plan->universe_size = (int)clamp(job->relative_count + plan->size, job->universe_size, INT32_MAX);
    snprintf(plan->parent_port, sizeof plan->parent_port, "%s", job->port);
    return error;
}

/* From a process group of its own, a write to the terminal must not stop it. */
static void prepare_process(void)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGTTOU);
    sigprocmask(SIG_BLOCK, &signals, NULL);
}

int spawned_run(void)
{
    prepare_process();
    struct commission commission;
    struct error *error = load(&commission);
    if (error)
        error_die(error);
    /* Its ranks are not bound, since the cores that its parents have are not known here. */
    struct spawned job = {.order = {.has_no_input = true, .is_spawned = true, .rules.bind_to = LEVEL_NODE},
                          .options.kill_after = KILL_AFTER_SECONDS * SECOND,
                          .kinship = {-1, -1},
                          .port = "",
                          .origin = ".",
                          .number = 1};
    struct plan plan = {0};
    error = read_clauses(&commission, &job);
    /* A value that was meant for the parents would keep the ranks from their agent. */
    if (getenv("KEEL_LAUNCHER"))
        words_append(&job.order.variables.entries, "KEEL_LAUNCHER=auto");
    if (!error)
        error = make_plan(&job, &plan);
    int status = 1;
    if (error) {
        family_refuse(&job.kinship, error);
    } else {
        job.options.kinship = &job.kinship;
        job.options.legacy = spawned_legacy(&job.order, &plan, &job.options);
        status = launcher_run(&plan, &job.options);
    }
    commission_clear(&job.options.legacy);
    plan_clear(&plan);
    order_clear(&job.order);
    commission_clear(&commission);
    return status;
}
