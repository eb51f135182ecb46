/* healing.h - going on without a lost node.
 *
 * The relays below a lost one become branches of this process, which calls them. What the lost one was
 * passing on is made good: they get the broadcasts that they missed, repeat their reports and the output that
 * was not taken, and both sides repeat their open questions. Only a put is not repeated: Keel's ranks keep
 * their values on their own nodes, and a job of another MPI ends with the node.
 *
 * Before the first fence nothing is healed, and a loss fails the launch.
 */
#pragma once

#include "launch/relay/branch.h"

/* Keeps a frame that goes to every node, for a branch that misses it. */
void healing_record(enum frame_kind kind, const void *body, size_t length);

/* The `on_lost` of every branch. */
void healing_replace(struct branch *branch, const struct failure *failure);

/* For a FRAME_REJOIN, and a FRAME_NODE_LOST from below. */
void healing_welcome(struct branch *branch, const struct branch_standing *standing);
void healing_report(const struct node_loss *loss);

/* What this relay says to a new parent. */
struct branch_standing healing_standing(void);

bool healing_has_lost_any(void);
