/* tally.h - the answers that go up as one, once every branch has given its own: fences, surveys and the end.
 *
 * Each branch's part is a state and not a count of frames, so the branches that replace a lost one inherit
 * it. A fence or a survey does not wait for a branch whose nodes are all lost.
 */
#pragma once

#include "launch/relay/branch.h"

/* From above. */
void tally_pass_fence(void);
void tally_start_survey(const void *order, size_t length);

/* From below. */
void tally_add_fence(struct branch *branch);
void tally_add_waits(struct branch *branch, struct evbuffer *waits);
void tally_add_done(struct branch *branch, int stopped_ranks);

/* Takes what a branch that rejoins has answered, and asks again for what it has not heard. */
void tally_take_standing(struct branch *branch, const struct branch_standing *standing);

/* Call it when a branch's part has changed in any other way. */
void tally_review(void);

/* Whether the survey waits for the branch that has this node. */
bool tally_awaits(int node);

/* Whether the first fence has been passed. */
bool tally_has_started(void);

/* Fills in what this process has answered. */
void tally_describe(struct branch_standing *standing);
