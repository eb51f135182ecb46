/* heritage.h - what a rank on another host takes from the caller of `keel run`, and what from that host. */
#pragma once

#include "launch/plan.h"

/* In the launcher: notes in the plan what a forked process would have inherited. */
void heritage_record(struct plan *plan);

/* In an agent that the launcher did not fork: takes on what `struct caller` holds, and gives the programs
 * this host's values of the variables that describe a host, unless a flag has set them. */
void heritage_claim(struct plan *plan);
