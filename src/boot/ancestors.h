/* ancestors.h - the processes that this one descends from, as far as /proc shows them.
 *
 * Generation 0 is this process and 1 its parent.
 */
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <sys/types.h>

enum { NO_ANCESTOR = INT_MAX };

/* 0 if it cannot be seen. */
pid_t ancestor_pid(int generation);

/* The generation that handed down a variable of this process: the parent of the oldest one that was started
 * with the same value. */
int ancestor_that_set(const char *variable);

/* The generation that made the other end of a socket, or NO_ANCESTOR. One in another PID namespace cannot be
 * seen, and is taken to be the one that set `variable`. */
int ancestor_behind(int connection, const char *variable);

/* Looks for a file that an ancestor has mapped, and whose path contains `part`. */
bool ancestor_maps(int generation, const char *part, char path[PATH_MAX]);
