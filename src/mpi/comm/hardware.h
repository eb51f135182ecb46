/* hardware.h - which part of its node a process is bound to, as the kernel's sysfs tells it. */
#pragma once

#include <sched.h>
#include <stddef.h>

/* From the largest to the smallest. */
enum hardware_level {
    LEVEL_MACHINE,
    LEVEL_PACKAGE,
    LEVEL_DIE,
    LEVEL_NUMA_NODE,
    LEVEL_L3_CACHE,
    LEVEL_L2_CACHE,
    LEVEL_L1_CACHE,
    LEVEL_CORE,
    LEVEL_THREAD,
    HARDWARE_LEVELS,
};

enum {
    HARDWARE_SPREAD = -1,  /* the process may run in several parts of that level */
    HARDWARE_UNKNOWN = -2, /* the node has no such parts, or does not tell */
};

/* For each level, the lowest processor of the one part that the process runs in, or one of the above. */
struct hardware_place {
    int parts[HARDWARE_LEVELS];
};

/* Of the calling thread, as it is bound now. */
struct hardware_place hardware_locate(void);

/* Of a set of `bytes` bytes, by the folder that holds cpu0, cpu1 and so on. */
struct hardware_place hardware_locate_set(const char *folder, const cpu_set_t *set, size_t bytes);
