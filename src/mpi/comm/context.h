/* context.h - how the members of a communicator learn the context of a new one. */
#pragma once

#include "mpi/comm/comm.h"

/* A broadcast to take part in. */
struct announcement {
    struct coll *coll;
    int root;
};

enum { MOST_ANNOUNCEMENTS = 2 };

/* Of an intercommunicator's two groups exactly one leads, and both know which. Any other group leads. */
bool context_is_leading(const struct comm *comm);

/* The processes of both groups, the leading one first. The caller clears them. */
struct ranks context_list_members(const struct comm *comm);

/* Rank 0 of the leading group sets `context`. Returns the number of broadcasts that bring it to all members
 * of both groups. They do not depend on each other. */
int context_plan(struct comm *comm, uint64_t *context, struct announcement plan[MOST_ANNOUNCEMENTS]);

/* Carries the plan out, blocking. */
struct error *context_agree(struct comm *comm, uint64_t *context);

/* The communicator's members under a context for messages between only some of them, which goes on
 * working when others die. */
struct team context_side_channel(const struct comm *comm, enum channel channel);

/* Brings a new context to the members of a group, who are among the team's, down a binomial tree. Each hears
 * it from its informant: its rank less the highest bit. */
struct error *context_spread(const struct team *team, const struct group *group, int tag_heard, int tag_told,
                             uint64_t *context);
int context_informant(int rank);
