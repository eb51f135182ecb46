/* tally.h - the answers that go up as one, once every branch has given its own: fences, surveys and the end.
 *
 * Each branch's part is a state and not a count of frames, so the branches that replace a lost one inherit
 * it. A fence or a survey does not wait for a branch whose nodes are all lost.
 */
#pragma once

#include "launch/relay/branch.h"

/* From above. */
void tally_pass_fence(void);
void tally_start_survey(void);

/* From below. */
void tally_add_fence(struct branch *branch);
void tally_add_waits(struct branch *branch, struct evbuffer *waits);
void tally_add_done(struct branch *branch, int stopped_ranks);

/* Call it when a branch's part has changed in any other way. */
void tally_review(void);

/* Whether the first fence has been passed. */
bool tally_has_started(void);

/* Fills in what this process has answered. */
void tally_describe(struct branch_standing *standing);
