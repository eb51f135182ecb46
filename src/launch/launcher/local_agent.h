/* local_agent.h - the agent on the launcher's own node, which is a child process. */
#pragma once

#include <sys/types.h>

#include "base/error.h"

/* `fd` is the launcher's end of the channel. Call it before starting a thread or an event loop. */
struct error *local_agent_start(pid_t *pid, int *fd);

/* Waits for the agent to end, and returns waitpid()'s status. If it could not clean up, this does. */
int local_agent_reap(pid_t pid);
