/* clues.h - what the agent can add to a rank's failure, from its last line and from the state of the node.
 */
#pragma once

#include "launch/agent/node.h"

/* Whether the rank ended because it was told to, as a scheduler tells them all. */
bool clues_suggest_termination(const struct failure *failure);

/* May find a more exact cause. */
void clues_add(struct local_rank *rank, struct failure *failure);
