/* client.h - the launchers that serve PMIx: Open MPI's mpirun, `srun --mpi=pmix`, and others. */
#pragma once

#include <stdlib.h>

#include "boot/service.h"

extern const struct service pmix_service;

static inline bool pmix_is_offered(void)
{
    return getenv("PMIX_NAMESPACE") && getenv("PMIX_RANK");
}
