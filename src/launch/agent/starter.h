/* starter.h - giving a rank what it starts with: its processors, its environment and its descriptors. */
#pragma once

#include "launch/agent/node.h"
#include "launch/machine.h"

/* Checks that the node can hold its ranks, and has their programs and directories. */
struct error *starter_prepare(const char *socket_name, int *failed_rank);

/* `other_ranks` is as in placement.h. */
void starter_place(const struct machine *own_machine, int other_ranks);

/* Sets the rank's `pid`. */
struct error *starter_start(struct local_rank *rank);
