/* mismatch.h - the errors for members that disagree on a collective, or on how much data it moves. */
#pragma once

#include <stdint.h>

#include "base/error.h"
#include "msg/team.h"

/* Adds the cause and the cure to an error of class MPI_ERR_TRUNCATE, and returns it. */
struct error *mismatch_explain(struct error *error);

/* For a member whose send and receive arguments disagree with each other. */
struct error *mismatch_with_self(int64_t sent, int64_t expected);

/* For two members that have different sizes for the same data. */
struct error *mismatch_of_sizes(int tag, int first_rank, int64_t first_bytes, int second_rank,
                                int64_t second_bytes);

/* For two members that are known to have different roots. */
struct error *mismatch_of_known_roots(int tag, int first_rank, int first_root, int second_rank,
                                      int second_root);

/* For two members whose tags (coll/tag.h) differ. */
struct error *mismatch_of_calls(int first_rank, int first_tag, int second_rank, int second_tag);

/* That error, if a message has arrived from a member that made another call in the place of this one. */
struct error *mismatch_find_other_call(const struct team *team, int tag);

/* For a member that was sent a message which its part in a call with this root has no use for. */
struct error *mismatch_of_roots(int rank, int tag, int root, int sender);
