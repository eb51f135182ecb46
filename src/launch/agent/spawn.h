/* spawn.h - starting one process, in a time that does not depend on how many the agent has started.
 *
 * fork() and posix_spawn() copy the whole descriptor table, which holds pipes to every earlier rank. Here the
 * child shares the agent's memory and table, and copies only the table's low end, where the descriptors that
 * the job inherited lie, and a few slots through which it is handed its own.
 */
#pragma once

#include <sched.h>
#include <sys/types.h>

#include "base/error.h"

enum { SPAWN_INPUT, SPAWN_OUTPUT, SPAWN_ERRORS, SPAWN_PMI, SPAWN_DESCRIPTORS };

struct spawn {
    const char *path, *directory;
    char **arguments, **environment;
    int fds[SPAWN_DESCRIPTORS]; /* -1 for /dev/null as input, and for no PMI */
    const cpu_set_t *cpus;      /* or NULL */
    size_t cpus_bytes;
};

/* Call once, before the descriptors grow many. It raises the agent's limit on them as far as it may; children
 * get the old one. `available` is how many more can be opened. */
struct error *spawn_prepare(int64_t *available, int64_t *limit);

/* The number under which children find SPAWN_PMI. */
int spawn_pmi_fd(void);

/* The child leads a new process group, and is killed if the agent is. The caller keeps `fds`. */
struct error *spawn_process(const struct spawn *spawn, pid_t *pid);
