/* coll.h - collective operations over a team of processes.
 *
 * Arguments are taken as checked. They mean what they mean to MPI, so a send buffer's base may be
 * MPI_IN_PLACE, and the root of an intercommunicator passes MPI_ROOT. These are the operations that the
 * library itself needs; coll/call.h describes every other.
 *
 * Owns:    a `struct coll` borrows its owner and its ranks, which outlive it.
 * Threads: under the library's lock. All members start the collectives of one `struct coll` in one order.
 * Failure: once the owner is revoked or a member is known to be dead (msg/fate.h), every call fails that has
 *          not got all it needs. One that succeeds has the right result.
 */
#pragma once

#include <stdint.h>

#include "datatype/buffer.h"
#include "msg/request.h"
#include "msg/team.h"

struct coll;

/* Once, before the first collective. */
void coll_setup(void);

/* Needs no communication. `context` is the first of the owner's contexts, of which those for
 * collectives are used. `rank` is a position in `local`; `remote` is NULL except for an intercommunicator. */
struct coll *coll_new(struct object *owner, uint64_t context, int rank, struct ranks *local,
                      struct ranks *remote);

/* For when the owner is destroyed, which an unfinished collective puts off. It waits for nobody. */
void coll_free(struct coll *coll);

/* The local group of an intercommunicator as a team of its own, which lives as long as `coll`. Any other
 * `coll` is its own local group. */
struct coll *coll_local(struct coll *coll);

struct error *coll_barrier(struct coll *coll);
struct error *coll_bcast(struct coll *coll, const struct buffer *data, int root);

/* Blocks if `request` is NULL. */
struct error *coll_ibcast(struct coll *coll, const struct buffer *data, int root, struct request **request);

/* `each` is the first member's block; the others follow it. */
struct error *coll_allgather(struct coll *coll, const struct buffer *mine, const struct buffer *each);
