/* herald.h - the job's news on a node: what its ranks tell the job, and what they are told. See base/news.h.
 */
#pragma once

#include "base/news.h"
#include "launch/agent/node.h"

/* Makes the file that the ranks read, once the board exists. */
struct error *herald_open(void);
int herald_file(void);

/* An item from one of the node's ranks. */
void herald_hear(struct local_rank *rank, const struct news *news);

/* The rank has stopped for good. The node's other ranks know when this returns; herald_spread_death() then
 * tells the rest of the job. */
void herald_post_death(const struct local_rank *rank);
void herald_spread_death(struct local_rank *rank);

/* Takes a FRAME_NEWS. */
void herald_take_frame(struct evbuffer *body);
