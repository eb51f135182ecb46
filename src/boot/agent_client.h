/* agent_client.h - joining a job that `keel run` started. */
#pragma once

#include <stdbool.h>

#include "boot/boot.h"

/* Whether this process descends from a rank of Keel's agent. */
bool agent_client_is_offered(void);

/* Fills in the job's rank, size, appnum, host, neighbours, local rank and memfd. A program that a rank
 * started is no part of the job: it gets no error, and `joined` is left as it was. */
struct error *agent_client_join(struct job *joined);
