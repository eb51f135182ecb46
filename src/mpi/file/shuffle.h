/* shuffle.h - one round of a gathered access: data goes between the ranks that own it and the aggregators,
 * each of which writes or reads one block of the file.
 *
 * Data travels in parcels of a bounded size, a few at a time, with the combs that say where it belongs. So a
 * rank needs the same memory however many ranks there are and however fine the pattern is.
 *
 * Owns:  its buffers. It borrows the transfer.
 * Death: any member's death ends a round with an error.
 */
#pragma once

#include "mpi/file/transfer.h"

/* The part of this rank's transfer that lies in one aggregator's block. */
struct share {
    int rank;
    int64_t from, to; /* in the transfer's data */
};

struct round_plan {
    struct share *shares; /* in the order in which to send them; this rank's own is last */
    int share_count;
    int64_t contributors;    /* how many ranks have a share in this rank's block */
    struct byte_range block; /* as much of it as they need */
};

struct shuffle;

/* `block_bytes` is 0 for a rank that is no aggregator. */
struct error *shuffle_new(struct file_transfer *transfer, int64_t block_bytes, struct shuffle **made);
void shuffle_free(struct shuffle *shuffle);

/* The request fails only if the members can no longer reach each other. A failure of the disk is left in
 * `*outcome`, for them to agree on. The shares are used up. */
struct request *shuffle_start_round(struct shuffle *shuffle, const struct round_plan *plan,
                                    struct error **outcome);
