/* pmi.h - the launchers that speak a version of the Process Management Interface. */
#pragma once

#include "boot/service.h"

/* The wire protocol of version 1: MPICH's and Intel's mpiexec, and `srun --mpi=pmi2`, which accepts it. */
extern const struct service pmi1_service;

/* The library of version 2, which is the only way in under Cray's PALS and `srun --mpi=cray_shasta`. */
extern const struct service pmi2_service;
