/* acquaint.h - lets two groups reach each other when their processes are of more than one job.
 *
 * Whenever two processes of different jobs are in one communicator, each knows the other's address and will
 * hear of its end. Only this makes such pairs, so it also serves jobs that have met through a third.
 */
#pragma once

#include "mpi/comm/parley.h"

/* Appends the other group's processes to `remote`. It returns when all members of both know each other. */
struct error *acquaint_groups(struct parley *parley, struct ranks *remote);
