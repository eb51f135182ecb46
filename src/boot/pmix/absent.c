/* absent.c - takes the place of this folder where the headers of PMIx were missing. */
#include "boot/pmix/client.h"

static struct error *join(struct job *joined)
{
    (void)joined;
    struct error *error = error_new(MPI_ERR_OTHER, "the launcher speaks PMIx, and Keel was built without it");
    return error_cure(error_cause(error, "launcher-mismatch"),
                      "start the job with `keel run` or `srun --mpi=pmi2`, or install the headers of PMIx "
                      "(libpmix-dev) and build Keel again");
}

const struct service pmix_service = {.name = "PMIx", .is_offered = pmix_is_offered, .join = join};
