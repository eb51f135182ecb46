/* team.h - the processes that a message can go between, and the context that keeps their traffic apart. */
#pragma once

#include <stdint.h>

#include "base/board.h"
#include "base/object.h"
#include "base/ranks.h"

struct team {
    struct object *owner; /* the communicator; a request keeps it, and so the team, alive */
    uint64_t context;
    int rank;              /* this process's, as receivers see it */
    struct ranks *targets; /* whom a source or destination names: an intercommunicator's remote group */
};

/* A communicator owns consecutive contexts: the first for the program's messages, the others for the layers
 * that serve it. */
enum channel {
    CHANNEL_PROGRAM,
    CHANNEL_WITHIN_GROUP, /* these two are for collectives */
    CHANNEL_BETWEEN_GROUPS,
    CHANNEL_SUBGROUP, /* MPI_Comm_create_group */
    CHANNEL_LEADERS,  /* MPI_Intercomm_create, which another thread may call with the same tag */
    CHANNEL_PAIRING,  /* these two are for partitioned communication */
    CHANNEL_PARTITIONS,
    CHANNEL_PARTING, /* MPI_Comm_disconnect */
};

enum { CONTEXTS_PER_COMM = 8 };

enum {
    CONTEXT_WORLD = 0,
    CONTEXT_SELF = CONTEXTS_PER_COMM,
    /* For messages between any two processes that nobody has to expect. It belongs to no communicator, so
     * only the peer's own death ends traffic in it. */
    CONTEXT_AGREEMENT = 2 * CONTEXTS_PER_COMM,
    /* For the last barrier, which must work though MPI_COMM_WORLD is revoked. */
    CONTEXT_PARTING = 3 * CONTEXTS_PER_COMM,
};

/* The first of CONTEXTS_PER_COMM contexts that nobody has used. One member makes it and tells the others;
 * messages may arrive for it before they have heard. */
uint64_t team_new_context(void);

/* Discards the messages that arrived for the team and were never received. */
void team_discard_messages(const struct team *team);

/* Describes the wait for a message that has yet to come. `source` and `tag` may be wildcards. */
void team_describe(const struct team *team, int source, int tag, struct wait *wait);
