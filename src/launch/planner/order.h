/* order.h - a job as the user asked for it, with whatever was left unsaid still open.
 *
 * Owns: its lists. The strings belong to the command line.
 */
#pragma once

#include <stdbool.h>

#include "launch/plan.h"
#include "launch/planner/hosts.h"

enum { MOST_RANKS = 1 << 20 };

/* Changes to the caller's environment. */
struct variables {
    bool inherits_none;
    struct words entries; /* NAME=VALUE, or NAME for the caller's value */
};

/* One of the programs joined by ':'. */
struct order_program {
    int rank_count;        /* or 0 */
    int cpus_per_rank;     /* or 0 */
    const char *directory; /* or NULL */
    struct variables variables;
    struct words arguments;
};

struct order {
    struct order_program *programs;
    int program_count;

    /* For the programs that do not say otherwise. */
    int cpus_per_rank;
    const char *directory;
    struct variables variables;

    const char *search_path; /* folders to look in before PATH, or NULL */
    struct hosts hosts;
    int ranks_per_node; /* or 0 */
    struct placement_rules rules;
    bool keeps_own_mpi;
    bool has_no_input;
};

/* Adds a blank program. Pointers to earlier ones become stale. */
struct order_program *order_add_program(struct order *order);

void order_clear(struct order *order);
