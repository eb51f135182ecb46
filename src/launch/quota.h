/* quota.h - the processor time that control groups allow, as containers limit it. */
#pragma once

/* How many processors the caller can keep busy, rounded up; INT_MAX without a quota. `membership` is
 * /proc/self/cgroup and `mount` is /sys/fs/cgroup, outside tests. Both versions of cgroups are read. */
int quota_processors(const char *membership, const char *mount);
