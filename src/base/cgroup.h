/* cgroup.h - the limits that containers and schedulers set through control groups, of either version.
 *
 * `membership` is /proc/self/cgroup and `mount` is /sys/fs/cgroup, outside tests.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef void cgroup_visitor(const char *directory, bool is_unified, void *context);

/* Visits the caller's group and each one above it, the innermost first. In a container the inner ones may not
 * exist, and the top is its own group. */
void cgroup_visit(const char *controller, const char *membership, const char *mount, cgroup_visitor *visit,
                  void *context);

/* How many processors the caller can keep busy, rounded up; INT_MAX without a quota. */
int cgroup_processors(const char *membership, const char *mount);

/* In bytes; INT64_MAX without a limit. */
int64_t cgroup_memory(const char *membership, const char *mount);
