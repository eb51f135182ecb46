/* pmi.h - a server of the PMI-1 wire protocol, through which programs on another MPI library form one job.
 *
 * A request is one line, "cmd=NAME key=value ...", and so is its reply. The rank's state on the board is kept
 * as Keel's library would keep it, so its end is judged in the same way. Spawning and the name service are
 * refused.
 */
#pragma once

#include "launch/agent/node.h"

void pmi_open(void);

/* Takes over the agent's end of the rank's PMI_FD. */
void pmi_serve(struct local_rank *rank, int fd);

/* Handles what a rank said before it ended, such as an abort. */
void pmi_hear_out(const struct local_rank *rank);
