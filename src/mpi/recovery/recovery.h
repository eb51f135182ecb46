/* recovery.h - the calls with which a program carries on after deaths (ULFM). docs/fault-tolerance.md has
 * their rules. */
#pragma once

#include "mpi/comm/comm.h"
#include "msg/request.h"

void recovery_revoke(struct comm *comm);
void recovery_is_revoked(struct comm *comm, bool *is_revoked);

void recovery_get_failed(struct comm *comm, struct group **failed);
void recovery_acknowledge(struct comm *comm, int count, int *acknowledged);
void recovery_acknowledge_all(struct comm *comm);
void recovery_get_acknowledged(struct comm *comm, struct group **acknowledged);

/* The answer is the same at all members, though only some of their jobs may survive deaths. */
bool recovery_may_outlive_members(const struct comm *comm);

/* These two block if `request` is NULL. Otherwise they write their result when it completes. */
struct error *recovery_agree(struct comm *comm, int *flag, struct request **request);

/* An agreement within a collective on an intracommunicator, which a member may never have entered after a
 * death or a revocation. So only one who knows that all have entered may wait for it. Any other refuses,
 * which counts as a flag of 0 and returns at once. */
struct error *recovery_confirm(struct comm *comm, int *flag);
void recovery_refuse(struct comm *comm);

/* `store` puts the handle at `place`. It gets NULL if an intercommunicator's remote group is all dead. */
struct error *recovery_shrink(struct comm *comm, void *place, void (*store)(void *place, struct comm *comm),
                              struct request **request);
