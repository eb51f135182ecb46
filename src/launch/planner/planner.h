/* planner.h - from what the user asked for to what the agent will do. Clear the plan after an error too. */
#pragma once

#include "launch/planner/order.h"

/* Settles the environments, the numbers of ranks, their hosts and the rules of placement: all that a dry run
 * needs. */
struct error *planner_lay_out(const struct order *order, struct plan *plan);

/* Then finds the directories and programs, checks that they can run, and points them at Keel's library. */
struct error *planner_complete(const struct order *order, struct plan *plan);

/* Whether -N leaves a choice of hosts. If so, the plan has those that -N would take, then up to `most_spares`
 * others, and the way to reach them, but no ranks. There is no choice where programs have hosts of their own.
 */
bool planner_list_candidates(const struct order *order, int most_spares, struct plan *plan);

/* The id of the scheduler's job that this process is in, or NULL. */
const char *planner_scheduler_job(void);
