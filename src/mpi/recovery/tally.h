/* tally.h - what one member brings to an agreement, or what several do together. A zeroed one is nobody's. */
#pragma once

#include <stdint.h>

#include "mpi/recovery/member_set.h"

/* The groups of an intercommunicator. */
enum { SIDE_LEADING, SIDE_FOLLOWING, SIDES };

struct tally {
    bool has_contributors;
    int flags[SIDES];               /* the AND of each side's */
    uint64_t context;               /* the largest on offer, for a new communicator */
    struct member_set failed;       /* known to any contributor */
    struct member_set acknowledged; /* by every contributor */
};

/* Neither the order nor repetition matters, so a contribution may come by several ways. */
void tally_merge(struct tally *tally, const struct tally *other);

void tally_clear(struct tally *tally);
