/* order.h - a job as the user asked for it, with whatever was left unsaid still open.
 *
 * Owns: its lists. The strings belong to the command line.
 */
#pragma once

#include <stdbool.h>

#include "launch/plan.h"
#include "launch/planner/roster.h"

/* Changes to the caller's environment. */
struct variables {
    bool inherits_none;
    bool inherits_all;    /* of a program; it counts for more */
    struct words entries; /* NAME=VALUE, or NAME for the caller's value */
};

/* Whether a program gets the caller's whole environment. */
static inline bool variables_inherit(const struct variables *of_job, const struct variables *of_program)
{
    return of_program->inherits_all || (!of_job->inherits_none && !of_program->inherits_none);
}

/* How ranks are shared out among hosts. */
enum distribution {
    DISTRIBUTION_UNSTATED,
    DISTRIBUTION_FILL,   /* each turn takes as many as it has slots, round and round */
    DISTRIBUTION_SPREAD, /* one block for each host, as even as the slots allow */
    DISTRIBUTION_CYCLIC, /* one for each host that has a slot left, round and round */
};

/* One of the programs joined by ':'. */
struct order_program {
    int rank_count;          /* or 0 */
    int cpus_per_rank;       /* or 0 */
    const char *directory;   /* or NULL */
    const char *search_path; /* in place of the job's, or NULL */
    struct variables variables;
    struct words arguments;
    /* Hosts for this program, and for those after it until one has its own. */
    struct roster host_list, host_file;
};

struct order {
    struct order_program *programs;
    int program_count;

    /* For the programs that do not say otherwise. */
    int cpus_per_rank;
    const char *directory;
    struct variables variables;

    const char *search_path; /* folders to look in before PATH, or NULL */

    struct roster excluded;
    int universe_size;  /* or 0 */
    int node_count;     /* or 0 */
    int ranks_per_node; /* or 0 */
    enum distribution distribution;
    bool spreads_like_srun; /* where mpiexec would fill the first hosts */
    bool has_start_method;
    enum start_method start_method;
    const char *start_program; /* or NULL */

    struct placement_rules rules;
    bool keeps_own_mpi;
    bool has_no_input;
    bool survives;
    bool is_spawned; /* the user has had the warnings about the environment */
};

/* Adds a blank program. Pointers to earlier ones become stale. */
struct order_program *order_add_program(struct order *order);

static inline struct order_program *order_last_program(struct order *order)
{
    return &order->programs[order->program_count - 1];
}

void order_clear(struct order *order);
