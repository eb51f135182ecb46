/* deathwatch.h - noticing at once, in a job that survives, that one of the node's ranks has stopped for good.
 *
 * A death is the end of a rank before MPI_Finalize that is neither an abort nor the agent's doing. In any
 * other job there are none, and these functions do nothing.
 */
#pragma once

#include <signal.h>

#include "launch/agent/node.h"

/* Asks the kernel to let the agent in ahead of ranks that spin. Call it once the last has been started, since
 * they would inherit that. */
void deathwatch_stay_alert(void);

/* The rank has joined. If it is under a wrapper, no signal will tell the agent of its end. */
void deathwatch_begin(struct local_rank *rank);

/* The process that was started for the rank has ended. Call it before reaping, while the pid names no other.
 */
void deathwatch_note_end(struct local_rank *rank, const siginfo_t *end);

/* Tells the rest of the job how a rank ended. False if that was no death, and so fails the job. */
bool deathwatch_report(struct local_rank *rank, const struct failure *failure);
