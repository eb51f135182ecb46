/* parley.h - two groups that have no communicator in common talk through their leaders.
 *
 * The calls are collective over both groups.
 */
#pragma once

#include "datatype/buffer.h"
#include "mpi/comm/comm.h"

struct parley {
    struct comm *local;
    int leader;
    /* At the leader: trades with the other leader, whose sizes are the same but the other way round. */
    struct error *(*swap)(struct parley *parley, struct buffer mine, struct buffer theirs);
};

static inline bool parley_is_leader(const struct parley *parley)
{
    return parley->local->team.rank == parley->leader;
}

/* What each member of a group has put in, by rank. */
struct pile {
    int count;
    int64_t stride;
    char *items;
};

static inline const void *pile_at(const struct pile *pile, int rank)
{
    return pile->items + rank * pile->stride;
}

/* Goes ahead of an item, or of a pile. What has failed is one grievance. */
struct parley_label {
    int64_t stride;
    int count;
    int has_failed;
};

static const int64_t PARLEY_LARGEST_PILE = INT64_C(1) << 31; /* bytes */

enum { PILE_LOCAL, PILE_REMOTE, PILES };

/* Each member puts in an item, of any size, or an error, which is taken over. All get the items of all, or
 * else one of the errors. The piles are to be cleared either way. */
struct error *parley_share(struct parley *parley, struct error *failure, const void *item, int64_t bytes,
                           struct pile piles[PILES]);
void parley_clear(struct pile piles[PILES]);

/* For an item from the other group that none of Keel's processes would put in. */
struct error *parley_damage(void);

/* As parley_share(), without items. */
struct error *parley_agree(struct parley *parley, struct error *failure);

/* Within one group: all get a copy of the error that rank `failed` passes. */
struct error *parley_spread_failure(struct comm *local, int failed, const struct error *own);
