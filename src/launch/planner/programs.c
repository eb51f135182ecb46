/* planner_complete(): finding each program and its directory, and choosing the MPI library that it gets. */
#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "base/memory.h"
#include "base/random_name.h"
#include "launch/format.h"
#include "launch/planner/environment.h"
#include "launch/planner/loader.h"
#include "launch/planner/planner.h"

enum { WRAPPER_ARGUMENTS = 32 }; /* how far into a wrapper's arguments its program is looked for */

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
        char *path = format_string("%s/%s", word[0] == '/' ? "" : program->directory, word);
        struct stat file;
        bool is_program = stat(path, &file) == 0 && S_ISREG(file.st_mode) && (file.st_mode & S_IXUSR);
        struct linkage wrapped = is_program ? executable_inspect(path) : (struct linkage){0};
        free(path);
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
        wants_gpu |= environment_count(words_get(&program->environment, "MPICH_GPU_SUPPORT_ENABLED")) > 0;
    }
    if (wants_gpu && !order->keeps_own_mpi && !order->is_spawned)
        format_line("keel: MPICH_GPU_SUPPORT_ENABLED is set, but Keel cannot send GPU buffers yet; "
                    "--own-mpi keeps the program's own library");
    return NULL;
}
