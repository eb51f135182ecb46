/* agent_client.h - joining a job that `keel run` started. */
#pragma once

#include "boot/service.h"

/* Its `join` fills in all of the job but the board and the slot. A program that a rank started is no part of
 * the job: it gets no error, and `joined` is left as it was. */
extern const struct service agent_service;

/* For boot/offspring.h. The agent gets copies of the descriptors. */
struct error *agent_client_spawn(int commission_file, int answer_fd);
struct error *agent_client_arrive(void);
