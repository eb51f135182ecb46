/* deaths.h - what the launcher does about dead ranks and lost nodes: it ends the job, or under --survive
 * announces them and lets the rest go on.
 */
#pragma once

#include "launch/channel.h"
#include "launch/failure.h"
#include "launch/plan.h"

/* `end_job` gets each failure that the job does not survive. */
void deaths_open(const struct plan *plan, void (*end_job)(struct failure failure));

/* Every host is ready for its ranks. A node that is lost before then ends any job. */
void deaths_note_start(void);

/* These nodes are gone for good, with their ranks. `failure` is the report if the job ends of it. The caller
 * sees to it that fences, surveys and FRAME_DONE no longer wait for them. */
void deaths_note_lost_nodes(int first_node, int node_count, const struct failure *failure);

/* The numbers of all such nodes, in the order of their loss. */
const struct ranks *deaths_lost_nodes(void);
