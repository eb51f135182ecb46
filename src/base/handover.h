/* handover.h - passing messages and descriptors between one user's processes, by abstract Unix sockets.
 *
 * Functions that return a descriptor return -1 on failure, and set errno. Descriptors are close-on-exec.
 */
#pragma once

#include <stdbool.h>
#include <sys/un.h>

#include "base/join.h"

/* Returns its length. */
socklen_t handover_make_address(const char *name, struct sockaddr_un *address);

/* `flags` are for socket(), such as SOCK_NONBLOCK. */
int handover_listen(const char *name, int flags);
int handover_connect(const char *name);

/* For a name that another user can foresee and take, and then never answer: this does not wait for room in
 * the listener's queue. The connection is nonblocking. */
int handover_try_connect(const char *name);

/* Up to JOIN_DESCRIPTORS descriptors go with a message. */
bool handover_send(int connection, const void *message, size_t bytes, const int fds[], size_t fd_count);

/* False if the other end has hung up. `fd_count` is the room in `fds`, and afterwards how many came. */
bool handover_receive(int connection, void *message, size_t room, int fds[], size_t *fd_count);

/* What ranks show each other on the network. The fabric sees it, so it is only half of the key. */
uint64_t handover_key_for_ranks(const char *key);
