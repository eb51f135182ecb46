/* fence.h - the fence of boot/exchange.h, for the ranks of one node. The dead count as having entered it. */
#pragma once

#include "launch/agent/node.h"

/* A descriptor, which stays the fence's, and turns readable when the job next passes. */
int fence_gate(void);

/* Also for a rank that has just died. */
void fence_enter(struct local_rank *rank);
