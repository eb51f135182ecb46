/* local_agent.h - the agent of this host, which is a child of the launcher or of a relay. */
#pragma once

#include <sys/types.h>

#include "base/error.h"

/* `fd` is the parent's end of the channel. Call it before starting a thread or an event loop. */
struct error *local_agent_start(pid_t *pid, int *fd);

/* Waits for the agent to end, and returns waitpid()'s status. If it could not clean up, this does. */
int local_agent_reap(pid_t pid);

/* Why an agent that has been reaped gave up, or NULL if it did not. */
const struct error *local_agent_last_error(void);
