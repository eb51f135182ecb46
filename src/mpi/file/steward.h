/* steward.h - a file's first rank, serving the shared pointer and the claims to members that share no memory.
 *
 * It hires the attendant, so it answers while the program computes.
 */
#pragma once

#include "mpi/file/arbiter.h"

struct petition {
    enum { PETITION_ADVANCE, PETITION_SET, PETITION_CLAIM, PETITION_RELEASE } kind;
    int answer_tag; /* steward_ask() sets it */
    int64_t value;
    struct claim claim;
};

struct steward;

/* The communicator is borrowed, and carries no other messages of the program's kind. */
struct error *steward_start(struct comm *comm, struct steward **started);
void steward_stop(struct steward *steward);

/* By any member. Waits for the answer, and gives the pointer as it was, unless `before` is NULL. */
struct error *steward_ask(struct comm *comm, struct petition petition, int64_t *before);
