/* construct.h - making communicators from others.
 *
 * One member takes a context that nobody has used (msg/team.h) and tells the rest. Nothing is negotiated, so
 * there is no limit, and constructions in several threads or in flight together cannot disturb each other.
 *
 * A result is NULL for a process that is left out. An `info` may be NULL.
 */
#pragma once

#include "mpi/comm/comm.h"
#include "mpi/comm/parley.h"
#include "msg/request.h"

/* A duplicate inherits the topology and the attributes whose keys pass them on, but neither name nor hints.
 */
struct error *comm_dup(struct comm *comm, struct comm **copy);
struct error *comm_dup_with_info(struct comm *comm, struct info *info, struct comm **copy);
struct error *comm_idup(struct comm *comm, struct comm **copy, struct request **request);
struct error *comm_idup_with_info(struct comm *comm, struct info *info, struct comm **copy,
                                  struct request **request);

struct error *comm_split(struct comm *comm, int color, int key, struct comm **part);

/* As if the processes that are not `among` these had other colours. Members' sets are equal or disjoint. */
struct error *comm_split_among(struct comm *comm, int color, int key, struct ranks *among,
                               struct comm **part);

/* Those who cannot write in `folder`, or pass NULL, are left out. No other communicator may have `comm`'s
 * context. */
struct error *comm_split_by_folder(struct comm *comm, const char *folder, struct comm **part);

/* An unguided split tells in `info` which resource it went by. */
struct error *comm_split_type(struct comm *comm, int type, int key, struct info *info, struct comm **part);

/* The resources that a guided split knows, and whether this process keeps within one of each. */
void comm_get_resource_info(struct info **info);

struct error *comm_create(struct comm *comm, struct group *group, struct comm **part);
struct error *comm_create_group(struct comm *comm, struct group *group, int tag, struct comm **part);

/* `peer` and `remote_leader` count at the local leader only, and come unchecked: `peer` may be NULL. */
struct error *intercomm_create(struct comm *local, int local_leader, struct comm *peer, int remote_leader,
                               int tag, struct comm **inter);

/* The same for groups of any jobs whose leaders can talk in some way. A leader that cannot passes `failure`,
 * which is taken over and told to its group. */
struct error *intercomm_bridge(struct parley *parley, struct error *failure, struct comm **inter);

struct error *intercomm_merge(struct comm *inter, bool is_high, struct comm **merged);
