/* cgroup.h - the limits that containers and schedulers set through control groups, of either version.
 *
 * `membership` is /proc/self/cgroup and `mount` is /sys/fs/cgroup, outside tests.
 */
#pragma once

#include <stdint.h>

/* How many processors the caller can keep busy, rounded up; INT_MAX without a quota. */
int cgroup_processors(const char *membership, const char *mount);

/* In bytes; INT64_MAX without a limit. */
int64_t cgroup_memory(const char *membership, const char *mount);
