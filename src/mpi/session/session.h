/* session.h - sessions, their process sets, and communicators that are made from groups alone.
 *
 * Lifetime: MPI_Session_finalize takes back the handle. The rest stays while a group derives from it.
 * An `info` may be NULL.
 */
#pragma once

#include "mpi/comm/comm.h"

struct session {
    struct object object; /* these two as in a struct guarded */
    struct errhandler *errhandler;
    struct attachment *attachment; /* for buffered sends on its communicators, or NULL */
};

bool session_was_ever_opened(void);

/* The caller has switched the lock on: any thread may open a session at any time. */
struct error *session_init(struct info *info, struct errhandler *errhandler, struct session **session);

/* Sets `session` to NULL. */
void session_finalize(struct session **session);

void session_get_info(struct session *session, struct info **info);

void psets_count(struct session *session, int *count);

/* Stores up to `size` bytes of the name, and sets `size` to what it needs. */
struct error *psets_get_name(struct session *session, int position, int *size, char *name);
struct error *psets_get_info(struct session *session, const char *name, struct info **info);
struct error *psets_get_group(struct session *session, const char *name, struct group **group);

/* The result is NULL for a process outside the group. `remote` and `remote_leader` count at the local leader
 * only, and come unchecked: `remote` may be NULL. */
struct error *founding_comm(struct group *group, const char *tag, struct info *info,
                            struct errhandler *errhandler, struct comm **comm);
struct error *founding_intercomm(struct group *local, int local_leader, struct group *remote,
                                 int remote_leader, const char *tag, struct info *info,
                                 struct errhandler *errhandler, struct comm **inter);
