/* connect.h - ports, and the intercommunicators that are made through them, within a job or between two.
 *
 * Jobs are told apart by `job.key`, so each needs its own. An `info` may be NULL. A port's name and the
 * `info` count at the root only. If the root fails, every member returns its error.
 */
#pragma once

#include "mpi/comm/comm.h"

/* The room for a name and its terminator, in either ABI. A name has no spaces and no shell syntax. */
enum { PORT_NAME_BYTES = 256 };

struct error *port_open(char *name);
struct error *port_close(const char *name);

struct error *connect_accept(const char *port_name, struct info *info, int root, struct comm *comm,
                             struct comm **inter);
struct error *connect_dial(const char *port_name, struct info *info, int root, struct comm *comm,
                           struct comm **inter);

/* From rank 0, with no time limit. */
struct error *connect_dial_patiently(const char *port_name, struct comm *comm, struct comm **inter);

/* Tells the root why nobody will come. It is asked all through the wait: at least once a second, and as soon
 * as the rank's bell rings or `fd` (which may be -1) has something new to read. It may not wait. */
struct lookout {
    struct error *(*check)(struct lookout *lookout);
    int fd;
};

/* As connect_accept(), but an error from the root's `lookout` ends the call at all members. If the first
 * check fails, `port_name` is not read. */
struct error *connect_accept_unless(struct lookout *lookout, const char *port_name, int root,
                                    struct comm *comm, struct comm **inter);

struct error *connect_join(int fd, struct comm **inter);

/* Ends with comm_free(). */
struct error *connect_disconnect(struct comm **handle);
