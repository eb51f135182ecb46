#include "launch/planner/planner.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/memory.h"
#include "base/numbers.h"
#include "base/random_name.h"
#include "launch/format.h"
#include "launch/planner/environment.h"
#include "launch/planner/layout.h"
#include "launch/planner/loader.h"
#include "launch/planner/own_host.h"
#include "launch/planner/pool.h"
#include "launch/planner/starter.h"

enum { WRAPPER_ARGUMENTS = 32 }; /* how far into a wrapper's arguments its program is looked for */

/* Slurm, PBS, LSF and Flux. */
static const char *const scheduler_variables[] = {"SLURM_JOB_ID", "PBS_JOBID", "LSB_JOBID", "FLUX_JOB_ID"};

const char *planner_scheduler_job(void)
{
    for (size_t i = 0; i < COUNT_OF(scheduler_variables); i++) {
        if (getenv(scheduler_variables[i]))
            return getenv(scheduler_variables[i]);
    }
    return NULL;
}

static struct demand demand_of(const struct order *order, const struct order_program *asked,
                               const struct words *environment)
{
    int stated = asked->cpus_per_rank ? asked->cpus_per_rank : order->cpus_per_rank;
    int allotted = environment_count(environment, allocation_variable("SLURM_CPUS_PER_TASK").name);
    int threads = environment_count(environment, "OMP_NUM_THREADS");
    return (struct demand){.rank_count = asked->rank_count,
                           .threads = stated ? stated : (int)larger(1, larger(allotted, threads)),
                           .is_exact = stated || allotted};
}

static void take_hosts(struct plan *plan, const struct roster *roster, int count)
{
    for (int i = 0; i < count; i++)
        plan_add_host(plan, roster->hosts[i]->name, roster->hosts[i]->user);
    const struct roster_host *own = roster_find(roster, own_host_name());
    plan->own_host = own && own->position < count ? own->position : NO_HOST;
}

static void take_universe(struct plan *plan, const struct roster *universe)
{
    plan->berth_count = universe->host_count;
    plan->berths = memory_zeroed(plan->berth_count, sizeof *plan->berths);
    for (int i = 0; i < plan->berth_count; i++) {
        const struct roster_host *host = universe->hosts[i];
        char *user = host->user ? memory_string(host->user) : NULL;
        plan->berths[i] = (struct berth){memory_string(host->name), user, host->slots};
    }
}

static void take_seating(struct plan *plan, struct seating *seating)
{
    take_universe(plan, &seating->universe);
    take_hosts(plan, &seating->nodes, seating->nodes.host_count);
    plan->nodes = seating->map;
    seating->map = (struct node_map){0};
}

static void warn_of_unread_hosts(const struct order *order)
{
    static const char *const names[] = {"HYDRA_HOST_FILE", "I_MPI_HYDRA_HOST_FILE", "LSB_MCPU_HOSTS",
                                        "LSB_HOSTS", "PE_HOSTFILE"};
    if (order->programs[0].host_list.host_count > 0 || order->programs[0].host_file.host_count > 0)
        return;
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (getenv(names[i])) {
            fprintf(stderr,
                    "keel: %s is not read, so the job runs here; name its hosts with --hosts or --hostfile\n",
                    names[i]);
            return;
        }
    }
}

static struct error *choose_hosts(const struct order *order, struct plan *plan)
{
    struct allocation allocation;
    struct seating seating = {0};
    struct error *error = allocation_read(&allocation);
    if (!error && allocation.hosts.host_count == 0 && !order->is_spawned)
        warn_of_unread_hosts(order);
    if (!error)
        error = layout_make(order, &allocation, plan, &seating);
    if (!error) {
        take_seating(plan, &seating);
        int64_t room = order->universe_size ? order->universe_size : roster_slots(&seating.universe);
        plan->universe_size = (int)clamp(room, plan->size, INT32_MAX);
        error = starter_choose(order, allocation.scheduler, plan);
    }
    seating_clear(&seating);
    roster_clear(&allocation.hosts);
    return error;
}

static struct error *load_settings(const struct order *order)
{
    struct words environment = environment_make(&order->variables, &order->programs[0].variables);
    struct error *error = environment_check_settings(&environment, false);
    words_clear(&environment);
    return error;
}

bool planner_list_candidates(const struct order *order, int most_spares, struct plan *plan)
{
    *plan = (struct plan){0};
    if (order->node_count == 0 || layout_party_size(order, 0) < order->program_count)
        return false;
    struct order unbounded = *order;
    unbounded.node_count = 0;
    struct allocation allocation = {0};
    struct sources sources = {&allocation.hosts, &order->programs[0].host_file,
                              &order->programs[0].host_list};
    struct roster pool = {0};
    struct error *error = load_settings(order);
    if (!error)
        error = allocation_read(&allocation);
    if (!error)
        error = pool_choose(&unbounded, &sources, &pool);
    if (!error) {
        take_hosts(plan, &pool, (int)smaller(pool.host_count, (int64_t)order->node_count + most_spares));
        error = starter_choose(order, allocation.scheduler, plan);
    }
    bool has_choice = !error && plan->host_count > order->node_count;
    if (error)
        error_free(error);
    roster_clear(&pool);
    roster_clear(&allocation.hosts);
    return has_choice;
}

struct error *planner_lay_out(const struct order *order, struct plan *plan)
{
    *plan = (struct plan){.rules = order->rules,
                          .has_input = !order->has_no_input,
                          .survives = order->survives,
                          .program_count = order->program_count,
                          .programs = memory_zeroed(order->program_count, sizeof *plan->programs)};
    plan->rules.has_scheduler = planner_scheduler_job() != NULL;
    for (int i = 0; i < plan->program_count; i++) {
        struct program *program = &plan->programs[i];
        program->environment = environment_make(&order->variables, &order->programs[i].variables);
        program->demand = demand_of(order, &order->programs[i], &program->environment);
        struct error *error = environment_check_settings(&program->environment, i == 0 && !order->is_spawned);
        if (error)
            return error;
    }
    return choose_hosts(order, plan);
}

static struct error *find_directory(const char *asked, struct program *program)
{
    program->directory = realpath(asked ? asked : ".", NULL);
    struct stat file;
    bool is_reached = program->directory && stat(program->directory, &file) == 0;
    if (!is_reached || !S_ISDIR(file.st_mode)) {
        int reason = is_reached ? ENOTDIR : errno;
        return error_cure(error_os(MPI_ERR_ARG, reason, "cannot work in '%.400s'", asked ? asked : "."),
                          "%s, or name another with --wdir",
                          reason == EACCES ? "get access to it and to every directory above it"
                                           : "make the directory first");
    }
    if (asked)
        words_set(&program->environment, "PWD", program->directory);
    return NULL;
}

static struct error *find_program(const char *folders, struct program *program)
{
    const char *path = words_get(&program->environment, "PATH");
    if (!path)
        path = getenv("PATH") ? getenv("PATH") : "/usr/bin:/bin";
    char *search_path = folders ? format_string("%s:%s", folders, path) : memory_string(path);
    struct error *error =
        executable_find(program->arguments.bytes, search_path, program->directory, &program->path);
    free(search_path);
    return error;
}

static struct error *refuse_open_mpi(const char *path)
{
    struct error *error =
        error_new(MPI_ERR_OTHER, "%.400s was built for Open MPI, whose ABI is not Keel's", path);
    return error_cure(error_cause(error, "mpi-library-mixup"),
                      "rebuild it with Keel's mpicc, or start it with Open MPI's mpirun");
}

/* A wrapper's argument may be the program that it runs, or just a file to it, so nothing here is an
 * error. */
static void inspect_wrapped(const struct program *program, struct linkage *linkage)
{
    const char *word = program->arguments.bytes;
    for (int i = 0; i < WRAPPER_ARGUMENTS && (word = words_next(&program->arguments, word)); i++) {
        struct stat file;
        bool is_program = stat(word, &file) == 0 && S_ISREG(file.st_mode) && (file.st_mode & S_IXUSR);
        struct linkage wrapped = is_program ? executable_inspect(word) : (struct linkage){0};
        linkage->needs_sanitizer |= wrapped.needs_sanitizer;
        if (wrapped.needs_open_mpi)
            format_line(
                "keel: %.400s was built for Open MPI and cannot join this job; rebuild it with Keel's mpicc",
                word);
    }
}

static struct error *choose_library(const struct order *order, struct plan *plan, struct program *program)
{
    struct linkage linkage = executable_inspect(program->path);
    if (executable_reaches_open_mpi(program->path, &linkage, &program->environment))
        return refuse_open_mpi(program->path);
    if (!linkage.needs_mpi)
        inspect_wrapped(program, &linkage);
    plan->needs_pmi |= order->keeps_own_mpi || linkage.is_static;
    if (!order->keeps_own_mpi)
        return loader_point_at_keel(&program->environment, linkage);
    loader_leave_alone(&program->environment);
    return NULL;
}

struct error *planner_complete(const struct order *order, struct plan *plan)
{
    random_name_fill(plan->key, JOIN_KEY_DIGITS);
    bool wants_gpu = false;
    for (int i = 0; i < plan->program_count; i++) {
        const struct order_program *asked = &order->programs[i];
        struct program *program = &plan->programs[i];
        program->arguments = words_copy(&asked->arguments);
        struct error *error = find_directory(asked->directory ? asked->directory : order->directory, program);
        if (!error)
            error = find_program(asked->search_path ? asked->search_path : order->search_path, program);
        if (!error)
            error = choose_library(order, plan, program);
        if (error)
            return error;
        wants_gpu |= environment_count(&program->environment, "MPICH_GPU_SUPPORT_ENABLED") > 0;
    }
    if (wants_gpu && !order->keeps_own_mpi && !order->is_spawned)
        format_line("keel: MPICH_GPU_SUPPORT_ENABLED is set, but Keel cannot send GPU buffers yet; "
                    "--own-mpi keeps the program's own library");
    return NULL;
}
