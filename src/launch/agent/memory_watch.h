/* memory_watch.h - telling the out-of-memory killer's SIGKILL from any other.
 *
 * A dead rank's memory can no longer be read, so the agent samples a few ranks at a time beforehand.
 */
#pragma once

#include "launch/agent/node.h"

/* Before any rank starts. */
void memory_watch_open(void);

/* Call it now and then. It reads at most 32 small files, four times a second. */
void memory_watch_sample(void);

/* For a rank that died of SIGKILL: gives the failure its cause and numbers, if memory ran out. */
void memory_watch_explain(const struct local_rank *rank, struct failure *failure);
