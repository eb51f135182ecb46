/* common_network.h - the members of two groups agree on a network, and open it where it is not open yet. */
#pragma once

#include "mpi/comm/parley.h"

/* The result is the same for all. Opening comes last, so a failure of this member's is left in `own_failure`,
 * for the parley's next round. */
struct error *common_network_open(struct parley *parley, struct error **own_failure);
