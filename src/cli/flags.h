/* flags.h - the flags of `keel run`, mpiexec and mpirun. One table feeds parsing, suggestions and --help. */
#pragma once

#include "base/text_file.h"
#include "launch/launcher/launcher.h"
#include "launch/planner/order.h"

/* Where launchers disagree on a flag, `keel run` follows srun, and mpiexec follows MPICH and Open MPI. */
enum dialect { DIALECT_ANY, DIALECT_KEEL, DIALECT_MPIEXEC };

enum task { TASK_RUN, TASK_DRY_RUN, TASK_HELP, TASK_VERSION };

/* All that a command line says. */
struct invocation {
    enum dialect dialect;
    enum task task;
    bool shows_placement;
    struct order order;
    struct launch_options options;
    struct text_file program_file; /* of -configfile; its path is NULL without one */
    int hosts_named;               /* by all lists and files */
    struct words passed_over;      /* flags that are for another launcher */
};

/* A flag as it was given. */
struct given {
    const char *name; /* with its dashes */
    const char *value;
    const char *second; /* of a flag that takes two values, or NULL */
};

enum arity {
    TAKES_NOTHING,
    TAKES_ONE,
    TAKES_ATTACHED, /* nothing, or a value in the same word */
    TAKES_TWO,
    TAKES_VARIABLE, /* NAME=VALUE, or NAME VALUE */
};

struct flag {
    const char *names; /* separated by spaces; one dash or two before a name make no difference */
    enum arity arity;
    struct error *(*apply)(struct invocation *invocation, const struct given *given);
    enum dialect dialect;
    const char *value_name; /* for --help */
    const char *help;
    const char *heading; /* begins a section of --help */
};

extern const struct flag flag_table[];
extern const int flag_count;

static inline bool flag_is_in(const struct flag *flag, enum dialect dialect)
{
    return flag->dialect == DIALECT_ANY || flag->dialect == dialect;
}
