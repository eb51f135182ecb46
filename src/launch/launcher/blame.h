/* blame.h - which of a job's failures are a node's fault, and so go into the history of nodes.
 *
 * A host that falls silent is at fault only if the launcher can still reach something else. One that hangs
 * up is not: its kernel is alive, and somebody or something has ended a process.
 */
#pragma once

#include "launch/failure.h"
#include "launch/plan.h"

void blame_open(const struct plan *plan);

/* A rank's death, or a host on which the job could not start. */
void blame_note_failure(const struct failure *failure);

void blame_note_lost_node(const struct node_loss *loss);

/* The job has been interrupted, so that later losses prove nothing. */
void blame_note_signal(void);

/* `is_done`: every host that is not lost has said its last. */
void blame_close(bool is_done);
