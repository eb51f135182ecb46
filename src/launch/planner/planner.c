#include "launch/planner/planner.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/memory.h"
#include "base/numbers.h"
#include "launch/format.h"
#include "launch/machine.h"
#include "launch/planner/environment.h"
#include "launch/planner/loader.h"
#include "launch/random_name.h"

enum { WRAPPER_ARGUMENTS = 32 }; /* how far into a wrapper's arguments its program is looked for */

/* Slurm, PBS, LSF and Flux. */
static const char *const scheduler_variables[] = {"SLURM_JOB_ID", "PBS_JOBID", "LSB_JOBID", "FLUX_JOB_ID"};

static bool has_scheduler(void)
{
    for (size_t i = 0; i < COUNT_OF(scheduler_variables); i++) {
        if (getenv(scheduler_variables[i]))
            return true;
    }
    return false;
}

static struct demand demand_of(const struct order *order, const struct order_program *asked,
                               const struct words *environment)
{
    int stated = asked->cpus_per_rank ? asked->cpus_per_rank : order->cpus_per_rank;
    int allotted = environment_count(environment, "SLURM_CPUS_PER_TASK");
    int threads = environment_count(environment, "OMP_NUM_THREADS");
    return (struct demand){.rank_count = asked->rank_count,
                           .threads = stated ? stated : (int)larger(1, larger(allotted, threads)),
                           .is_exact = stated || allotted};
}

/* The size of the job as the flags other than -n state it, or 0. */
static int64_t stated_size(const struct order *order, const struct machine *machine)
{
    if (order->rules.ranks_per_part)
        return (int64_t)order->rules.ranks_per_part * machine_count(machine, order->rules.map_by);
    return order->ranks_per_node ? order->ranks_per_node : hosts_slots(&order->hosts);
}

/* Programs without -n share what the others leave, and get at least one rank each. */
static struct error *fill_open_counts(const struct order *order, struct plan *plan)
{
    int open_count = 0;
    int64_t ranks_taken = 0;
    int64_t cores_taken = 0;
    for (int i = 0; i < plan->program_count; i++) {
        const struct demand *demand = &plan->programs[i].demand;
        open_count += demand->rank_count == 0;
        ranks_taken += demand->rank_count;
        cores_taken += (int64_t)demand->rank_count * demand->threads;
    }
    if (open_count == 0)
        return NULL;
    const struct machine *machine = NULL;
    struct error *error = machine_get(&plan->rules, &machine);
    if (error)
        return error;
    int64_t size = stated_size(order, machine);
    int64_t share = (size ? size - ranks_taken : machine_capacity(machine) - cores_taken) / open_count;
    for (int i = 0; i < plan->program_count; i++) {
        struct demand *demand = &plan->programs[i].demand;
        if (demand->rank_count == 0)
            demand->rank_count = (int)clamp(size ? share : share / demand->threads, 1, INT32_MAX);
    }
    return NULL;
}

static struct error *count_ranks(struct plan *plan)
{
    long long size = 0;
    for (int i = 0; i < plan->program_count; i++)
        size += plan->programs[i].demand.rank_count;
    if (size > MOST_RANKS)
        return error_new(MPI_ERR_ARG, "the job has %lld ranks, and the most is %d", size, MOST_RANKS);
    plan->size = (int)size;
    node_map_append(&plan->nodes, 0, 1, plan->size);
    return NULL;
}

struct error *planner_lay_out(const struct order *order, struct plan *plan)
{
    *plan = (struct plan){.rules = order->rules,
                          .has_input = !order->has_no_input,
                          .program_count = order->program_count,
                          .programs = memory_zeroed(order->program_count, sizeof *plan->programs)};
    plan->rules.has_scheduler = has_scheduler();
    plan_add_host(plan, hosts_own_name());
    for (int i = 0; i < plan->program_count; i++) {
        struct program *program = &plan->programs[i];
        program->environment = environment_make(&order->variables, &order->programs[i].variables);
        program->demand = demand_of(order, &order->programs[i], &program->environment);
        struct error *error = environment_check_settings(&program->environment, i == 0);
        if (error)
            return error;
    }
    struct error *error = fill_open_counts(order, plan);
    return error ? error : count_ranks(plan);
}

static struct error *find_directory(const char *asked, struct program *program)
{
    program->directory = realpath(asked ? asked : ".", NULL);
    struct stat file;
    if (!program->directory || stat(program->directory, &file) != 0 || !S_ISDIR(file.st_mode))
        return error_cure(error_os(MPI_ERR_ARG, program->directory ? ENOTDIR : errno,
                                   "cannot work in '%.400s'", asked ? asked : "."),
                          "make the directory first, or name another with --wdir");
    if (asked)
        words_set(&program->environment, "PWD", program->directory);
    return NULL;
}

static struct error *find_program(const struct order *order, struct program *program)
{
    const char *path = words_get(&program->environment, "PATH");
    if (!path)
        path = getenv("PATH") ? getenv("PATH") : "/usr/bin:/bin";
    char *search_path =
        order->search_path ? format_string("%s:%s", order->search_path, path) : memory_string(path);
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

/* A wrapper's argument may be the program that it runs, or just a file to it, so this is no error. */
static void warn_of_wrapped_open_mpi(const struct program *program)
{
    const char *word = program->arguments.bytes;
    for (int i = 0; i < WRAPPER_ARGUMENTS && (word = words_next(&program->arguments, word)); i++) {
        struct stat file;
        bool is_program = stat(word, &file) == 0 && S_ISREG(file.st_mode) && (file.st_mode & S_IXUSR);
        if (is_program && executable_inspect(word).needs_open_mpi)
            format_line(
                "keel: %.400s was built for Open MPI and cannot join this job; rebuild it with Keel's mpicc",
                word);
    }
}

static struct error *choose_library(const struct order *order, struct plan *plan, struct program *program)
{
    struct linkage linkage = executable_inspect(program->path);
    if (linkage.needs_open_mpi)
        return refuse_open_mpi(program->path);
    if (!linkage.needs_mpi)
        warn_of_wrapped_open_mpi(program);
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
            error = find_program(order, program);
        if (!error)
            error = choose_library(order, plan, program);
        if (error)
            return error;
        wants_gpu |= environment_count(&program->environment, "MPICH_GPU_SUPPORT_ENABLED") > 0;
    }
    if (wants_gpu && !order->keeps_own_mpi)
        format_line("keel: MPICH_GPU_SUPPORT_ENABLED is set, but Keel cannot send GPU buffers yet; "
                    "--own-mpi keeps the program's own library");
    return NULL;
}
