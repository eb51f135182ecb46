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

/* The node is gone for good, with its ranks. `failure` is the report if the job ends of it. */
void deaths_note_lost_node(int node, const struct failure *failure);

/* The numbers of all such nodes, in the order of their loss. */
const struct ranks *deaths_lost_nodes(void);

/* Whether the job has gone on without that rank. */
bool deaths_include(int rank);

/* Then it lasts only for the sake of jobs that it has spawned. */
bool deaths_include_all(void);

/* The job has failed or been interrupted, so that deaths are no longer survived. */
void deaths_note_ending(void);

/* Another library than Keel's is never told of a death, so a job that has one does not survive. */
void deaths_note_conduct(struct first_rank first);

/* Takes FRAME_NEWS, FRAME_DEATH and FRAME_PARTED. */
void deaths_take_frame(enum frame_kind kind, struct evbuffer *body);

/* For a fatal error that a death caused, a failure that leads with that death. Any other comes back as it is.
 */
struct failure deaths_trace_back(struct failure failure);

/* Once the ranks have ended: says how many died, if not each had its line. */
void deaths_sum_up(void);
