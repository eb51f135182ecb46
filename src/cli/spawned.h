/* spawned.h - the launcher of a job that MPI_Comm_spawn has asked for. */
#pragma once

#include "launch/launcher/launcher.h"
#include "launch/planner/order.h"

/* What the jobs that are spawned from this one take over from its command line. The caller clears it. */
struct commission spawned_legacy(const struct order *order, const struct plan *plan,
                                 const struct launch_options *options);

/* Runs the job whose commission is on standard input, and returns its exit status. */
int spawned_run(void);
