/* vote.h - an agreement among the members of a communicator, behind a request.
 *
 * Members are numbered by rank, an intercommunicator's leading group first. All of them name a vote by
 * the same subject; any number may be in flight.
 */
#pragma once

#include "mpi/comm/comm.h"
#include "mpi/recovery/courier.h"
#include "mpi/recovery/tally.h"
#include "msg/request.h"

/* Where a vote's result goes. */
struct vote_outlet {
    const char *call; /* for reports of waits */
    /* Runs once every death in the decision has been heard of here. It may not wait. */
    struct error *(*conclude)(struct comm *comm, const struct tally *decision,
                              const struct vote_outlet *outlet);
    void *place;
    void (*store_comm)(void *place, struct comm *comm);
};

struct request *vote_start(struct comm *comm, struct subject subject, int flag, struct vote_outlet outlet);

/* The process behind a member's number. */
int vote_process_of(const struct comm *comm, int member);
