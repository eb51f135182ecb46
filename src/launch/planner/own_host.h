/* own_host.h - the names of this machine. No name server is asked, since one can take seconds a name. */
#pragma once

#include <stdbool.h>

/* Slurm's name for this node in a batch script or a task, and otherwise the host name. */
const char *own_host_name(void);

/* Whether a name is the host name, localhost, or an IPv4 address of this machine. */
bool own_host_answers_to(const char *name);

/* Orders host names without regard to case. A name with no domain equals itself in any domain. */
int host_names_compare(const char *name, const char *other);
