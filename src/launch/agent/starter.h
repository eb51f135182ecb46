/* starter.h - giving a rank what it starts with: its processors, its environment and its descriptors. */
#pragma once

#include "launch/agent/node.h"

/* Checks that the node can hold its ranks, and places them. */
struct error *starter_prepare(const char *socket_name, bool *is_crowded);

/* Sets the rank's `pid`. */
struct error *starter_start(struct local_rank *rank);
