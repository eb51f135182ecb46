/* gathering.h - whether a collective access goes through aggregators, and who has what in each round.
 *
 * The file is cut into aligned blocks, which are dealt out to the aggregators in turn. A round has one block
 * for each aggregator, and begins at the first block in which any data is left, so gaps cost nothing.
 */
#pragma once

#include "mpi/file/consensus.h"
#include "mpi/file/shuffle.h"

struct gathering {
    const struct file_transfer *transfer;
    int aggregators;
    int own_index; /* among them, or -1 */
    int64_t block_bytes;
    int64_t planned; /* how much of the transfer's data */
    /* For the members to sum up: what is left after the round, and then what each aggregator has in it. */
    struct summary *summaries;
    struct share *shares;
    int share_count;
};

/* What the members sum up to decide by. */
struct summary gathering_survey(const struct file_transfer *transfer);

bool gathering_pays(const struct file_transfer *transfer, const struct summary *survey);

void gathering_init(struct gathering *gathering, const struct file_transfer *transfer,
                    const struct summary *survey);
void gathering_destroy(struct gathering *gathering);

/* Fills in this rank's shares and summaries for the round in which that byte comes first. */
void gathering_propose_round(struct gathering *gathering, int64_t first_byte);

/* Once the summaries are summed up. */
struct round_plan gathering_plan_round(const struct gathering *gathering);
