#include "mpi/comm/hardware.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/shortage.h"
#include "base/sysfs.h"

/* The processors that a process may run on. */
struct binding {
    const cpu_set_t *set;
    size_t bytes;
};

/* The first line of a file, to be freed; or NULL. */
static char *read_line(const char *folder, const char *name)
{
    char path[2 * PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    return sysfs_read_line(path);
}

/* For a list such as "0-7,64-71". */
static int part_in_list(const char *list, const struct binding *binding)
{
    int lowest = HARDWARE_UNKNOWN;
    int covered = 0;
    for (char *end = NULL;; list = end + 1) {
        long first = strtol(list, &end, 10);
        if (end == list || first < 0)
            return HARDWARE_UNKNOWN;
        long last = *end == '-' ? strtol(end + 1, &end, 10) : first;
        if (lowest == HARDWARE_UNKNOWN)
            lowest = (int)first;
        for (long cpu = first; cpu <= last && (size_t)cpu < binding->bytes * CHAR_BIT; cpu++)
            covered += CPU_ISSET_S(cpu, binding->bytes, binding->set) != 0;
        if (*end != ',')
            return covered == CPU_COUNT_S(binding->bytes, binding->set) ? lowest : HARDWARE_SPREAD;
    }
}

static int part_in_file(const char *folder, const char *name, const struct binding *binding)
{
    char *list = read_line(folder, name);
    int part = list ? part_in_list(list, binding) : HARDWARE_UNKNOWN;
    free(list);
    return part;
}

static bool file_says(const char *folder, const char *name, const char *text)
{
    char *line = read_line(folder, name);
    bool says = line && strcmp(line, text) == 0;
    free(line);
    return says;
}

static void locate_cache(const char *cache, const struct binding *binding, struct hardware_place *place)
{
    static const char *const LEVELS[] = {"1\n", "2\n", "3\n"};
    if (file_says(cache, "type", "Instruction\n"))
        return;
    for (int i = 0; i < 3; i++)
        if (file_says(cache, "level", LEVELS[i]))
            place->parts[LEVEL_L1_CACHE - i] = part_in_file(cache, "shared_cpu_list", binding);
}

static void locate_numa_node(const char *node, const struct binding *binding, struct hardware_place *place)
{
    place->parts[LEVEL_NUMA_NODE] = part_in_file(node, "cpulist", binding);
}

typedef void locator(const char *folder, const struct binding *binding, struct hardware_place *place);

/* Not glob(), which frees a block twice if it is refused memory. */
static void locate_in_each(const char *folder, const char *pattern, locator *locate,
                           const struct binding *binding, struct hardware_place *place)
{
    DIR *entries = opendir(folder);
    if (!entries) {
        shortage_is_fatal(errno, folder);
        return;
    }
    for (const struct dirent *entry = readdir(entries); entry; entry = readdir(entries)) {
        char path[2 * PATH_MAX];
        snprintf(path, sizeof path, "%s/%s", folder, entry->d_name);
        if (fnmatch(pattern, entry->d_name, 0) == 0)
            locate(path, binding, place);
    }
    closedir(entries);
}

/* If one part holds all of the set, it is that of any processor in it. */
struct hardware_place hardware_locate_set(const char *folder, const cpu_set_t *set, size_t bytes)
{
    struct hardware_place place = {{[LEVEL_MACHINE] = 0}};
    for (int level = LEVEL_MACHINE + 1; level < HARDWARE_LEVELS; level++)
        place.parts[level] = HARDWARE_UNKNOWN;
    if (CPU_COUNT_S(bytes, set) == 0)
        return place;
    int first = 0;
    while (!CPU_ISSET_S(first, bytes, set))
        first++;
    char processor[PATH_MAX];
    snprintf(processor, sizeof processor, "%s/cpu%d", folder, first);

    struct binding binding = {set, bytes};
    place.parts[LEVEL_PACKAGE] = part_in_file(processor, "topology/core_siblings_list", &binding);
    place.parts[LEVEL_DIE] = part_in_file(processor, "topology/die_cpus_list", &binding);
    locate_in_each(processor, "node[0-9]*", locate_numa_node, &binding, &place);
    char caches[PATH_MAX + sizeof "/cache"];
    snprintf(caches, sizeof caches, "%s/cache", processor);
    locate_in_each(caches, "index[0-9]*", locate_cache, &binding, &place);
    place.parts[LEVEL_CORE] = part_in_file(processor, "topology/thread_siblings_list", &binding);
    place.parts[LEVEL_THREAD] = CPU_COUNT_S(bytes, set) == 1 ? first : HARDWARE_SPREAD;
    return place;
}

struct hardware_place hardware_locate(void)
{
    cpu_set_t set[8] = {0}; /* 8,192 processors, the most that Linux can be built for */
    sched_getaffinity(0, sizeof set, set);
    return hardware_locate_set("/sys/devices/system/cpu", set, sizeof set);
}
