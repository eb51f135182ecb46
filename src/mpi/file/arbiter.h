/* arbiter.h - what a file's members share and change one at a time: the shared pointer, and the claims on
 * ranges of bytes that make accesses atomic.
 *
 * It uses no file lock, and needs no rank to be inside MPI. Members that all share memory keep it there.
 * Otherwise the first rank serves it by messages (steward.h).
 *
 * Death: a call fails if it needs a dead steward, or if a dead member's claim is in its way, since the bytes
 *        may be half written.
 */
#pragma once

#include "mpi/comm/comm.h"
#include "mpi/file/view.h"

struct arbiter;

/* At the first rank. The others join with the `place` that it gives. The communicator is borrowed. */
struct error *arbiter_found(struct comm *comm, uint64_t *place, struct arbiter **arbiter);
struct arbiter *arbiter_join(struct comm *comm, uint64_t place);

/* `is_last_use` says that no member will use it again. Without that, shared memory is not given back. */
void arbiter_leave(struct arbiter *arbiter, bool is_last_use);

/* These give the pointer as it was before. */
struct error *arbiter_advance_pointer(struct arbiter *arbiter, int64_t etypes, int64_t *before);
struct error *arbiter_set_pointer(struct arbiter *arbiter, int64_t offset, int64_t *before);

struct claim {
    struct byte_range range;
    bool is_write;
};

static inline bool claims_conflict(struct claim a, struct claim b)
{
    return (a.is_write || b.is_write) && a.range.first < b.range.end && b.range.first < a.range.end;
}

/* Waits until all earlier claims that conflict with this one are released. A process has one at a time. */
struct error *arbiter_claim(struct arbiter *arbiter, struct claim claim);
struct error *arbiter_release(struct arbiter *arbiter);
