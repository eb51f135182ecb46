/* refuser.h - a preloaded library that refuses one process a resource, at the Nth time of asking.
 *
 *   REFUSE_IN      the process: a subcommand of `keel` such as "run", "keel-agent", or "PROGRAM:RANK"
 *   REFUSE_WHAT    memory, descriptor, mapping, task or disk
 *   REFUSE_FIRST   the first request to refuse, counted from 1; 0 refuses none
 *   REFUSE_LAST    the last one
 *   REFUSE_TALLY   a file to create, for the number of requests and the stack of the first refusal. Of
 * several processes of one name, the one that creates it is the target
 *
 * In a rank, only requests of the MPI library count, with those that libc makes for it.
 */
#pragma once

#include <stdbool.h>

enum resource { RESOURCE_MEMORY, RESOURCE_DESCRIPTOR, RESOURCE_MAPPING, RESOURCE_TASK, RESOURCE_DISK };

/* Counts a request. Sets errno if it is to fail. */
bool is_refused(enum resource resource);

/* The same for a request that would make a file take more room. An unnamed file's room is memory. */
bool is_growth_refused(int fd);

/* While it is set, the thread's requests are neither counted nor refused. */
extern _Thread_local bool is_spared __attribute__((tls_model("initial-exec")));

/* The function that this library displaces. */
void *displaced(const char *name);

/* The process has taken a name, which may make it the target. */
void aim_at(const char *name);
