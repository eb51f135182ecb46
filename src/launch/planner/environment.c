#include "launch/planner/environment.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/numbers.h"
#include "base/settings.h"

/* These tell a process its place in a job, and would lead a rank to the wrong one. A batch script has
 * Slurm's, as if it were rank 0. An empty thread count is an error to OpenMP, and means here that none is
 * set. */
static const char *const dropped_patterns[] = {
    "KEEL_JOB_*",        "PMI_FD=*",          "PMI_PORT=*",        "PMI_ID=*",         "PMI_RANK=*",
    "PMI_SIZE=*",        "PMI_SPAWNED=*",     "PMIX_RANK=*",       "PMIX_NAMESPACE=*", "PMIX_SERVER*",
    "MPI_LOCALRANKID=*", "MPI_LOCALNRANKS=*", "OMPI_COMM_WORLD_*", "OMP_NUM_THREADS=", "SLURM_PROCID=*",
    "SLURM_LOCALID=*",   "SLURM_GTIDS=*",     "PMI_HOSTNAME=*",
};

static void apply(struct words *environment, const struct words *changes)
{
    for (const char *entry = words_next(changes, NULL); entry; entry = words_next(changes, entry)) {
        char *copy = memory_string(entry);
        char *given = copy;
        const char *name = strsep(&given, "=");
        const char *value = given ? given : getenv(name);
        if (value)
            words_set(environment, name, value);
        free(copy);
    }
}

struct words environment_make(const struct variables *of_job, const struct variables *of_program)
{
    struct words all = {0};
    if (variables_inherit(of_job, of_program))
        all = words_from_vector(environ);
    apply(&all, &of_job->entries);
    apply(&all, &of_program->entries);
    words_drop_matching(&all, dropped_patterns, COUNT_OF(dropped_patterns));
    /* Python has buffers of its own, which a crash would lose. gfortran keeps none for a pipe. */
    if (!words_get(&all, "PYTHONUNBUFFERED"))
        words_set(&all, "PYTHONUNBUFFERED", "1");
    return all;
}

int environment_count(const char *value)
{
    return value ? (int)clamp(strtol(value, NULL, 10), 0, MOST_RANKS) : 0;
}

struct error *environment_check_settings(const struct words *environment, bool warns_of_unknown)
{
    char **own = environ;
    environ = words_vector(environment, 0);
    if (warns_of_unknown)
        settings_warn_of_unknown();
    struct error *error = settings_load();
    free(environ);
    environ = own;
    return error;
}
