#include "boot/foreign.h"

#include <stdlib.h>

/* The nearest launcher comes first, since the variables of an outer one are inherited. SLURM_NTASKS is left
 * out: a batch script has it too, and is one process. */
static const char *const size_variables[] = {"PMI_SIZE", "OMPI_COMM_WORLD_SIZE", "SLURM_STEP_NUM_TASKS"};

/* These show a launcher that tells the job's size only when asked. */
static const char *const presence_variables[] = {"PMIX_NAMESPACE", "PMIX_RANK", "PMI_PORT", "PALS_RANKID"};

static const char *first_set(const char *const names[], size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const char *value = getenv(names[i]);
        if (value && *value)
            return names[i];
    }
    return NULL;
}

struct error *foreign_refuse_several_ranks(void)
{
    const char *name = first_set(size_variables, COUNT_OF(size_variables));
    const char *size = name ? getenv(name) : NULL;
    if (size && strtol(size, NULL, 10) <= 1)
        return NULL;
    if (!name)
        name = first_set(presence_variables, COUNT_OF(presence_variables));
    if (!name)
        return NULL;
    struct error *error = error_new(
        MPI_ERR_OTHER, "another launcher started this process (%s=%.40s), and Keel cannot join its job", name,
        getenv(name));
    return error_cure(error_cause(error, "launcher-mismatch"),
                      "start the program with `keel run`, or with Keel's own mpiexec");
}
