/* allocation.h - the hosts that a scheduler has given to the job that we are in. */
#pragma once

#include "launch/planner/roster.h"

enum scheduler { SCHEDULER_NONE, SCHEDULER_SLURM, SCHEDULER_PBS };

struct allocation {
    enum scheduler scheduler;
    struct roster hosts; /* empty with no scheduler; the caller clears it, after an error too */
};

struct error *allocation_read(struct allocation *allocation);

struct slurm_variable {
    char name[64];
};

/* The name under which Slurm has set a variable: in a heterogeneous job, that of the first component. */
struct slurm_variable allocation_variable(const char *name);
