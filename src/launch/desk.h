/* desk.h - the socket at which a job answers `keel status`: the launcher has one, and so has each other node.
 *
 * It is an abstract Unix socket, so nothing is left behind, and /proc/net/unix lists it. Its name is
 * keel-status.USER.PID.RANDOM.JOB, with the launcher's process id and the scheduler's job id, if any. A
 * visitor says nothing: it connects, and reads one JSON object. Both ends refuse any other user.
 */
#pragma once

#include <event2/buffer.h>
#include <sys/types.h>

enum { DESK_NAME_BYTES = 100, DESK_JOB_BYTES = 48 };

struct desk_address {
    char name[DESK_NAME_BYTES];
    pid_t pid;
    char job[DESK_JOB_BYTES]; /* or empty */
};

/* For a job that this process launches. `job` may be NULL. */
void desk_make_name(const char *job, char name[DESK_NAME_BYTES]);

/* `on_visitor` sees to it that desk_answer() follows. A job runs just as well without a desk, so failing to
 * open it is no error: its name is taken where the launcher and an agent share a host. */
void desk_open(const char *name, void (*on_visitor)(void));

/* Sends the text to all who wait for it. */
void desk_answer(struct evbuffer *text);

/* The desks on this node that bear this user's number, each once. The caller frees them. */
struct desk_address *desk_list(int *count);

/* A connection whose reads give up after so many seconds; or -1, and errno. That is ESRCH if no job of this
 * user is there: anyone can give a socket such a name. */
int desk_call(const char *name, int seconds);
