#include "base/cgroup.h"

#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/numbers.h"

/* The number in a given field of a file's first line. A word such as "max", or no file, reads as 0. */
static int64_t read_field(const char *directory, const char *name, int field)
{
    char path[2 * PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", directory, name);
    FILE *file = fopen(path, "re");
    if (!file)
        return 0;
    char fields[2][32] = {"", ""};
    int count = fscanf(file, "%31s %31s", fields[0], fields[1]);
    fclose(file);
    return field < count ? strtoll(fields[field], NULL, 10) : 0;
}

struct resource {
    const char *controller;
    int64_t (*limit_of_group)(const char *directory, bool is_unified); /* not positive if there is none */
};

static int64_t processors_of_group(const char *directory, bool is_unified)
{
    int64_t quota = read_field(directory, is_unified ? "cpu.max" : "cpu.cfs_quota_us", 0);
    if (quota <= 0)
        return 0;
    int64_t period = read_field(directory, is_unified ? "cpu.max" : "cpu.cfs_period_us", is_unified ? 1 : 0);
    return period > 0 ? (quota + period - 1) / period : 0;
}

static int64_t memory_of_group(const char *directory, bool is_unified)
{
    return read_field(directory, is_unified ? "memory.max" : "memory.limit_in_bytes", 0);
}

/* Every group above counts too. In a container the path may not exist, and the top is its own group. */
static int64_t limit_of_path(struct resource resource, const char *mount, char *group, bool is_unified)
{
    int64_t least = INT64_MAX;
    for (;;) {
        char directory[PATH_MAX];
        snprintf(directory, sizeof directory, "%s/%s%s", mount, is_unified ? "" : resource.controller, group);
        int64_t limit = resource.limit_of_group(directory, is_unified);
        if (limit > 0)
            least = smaller(least, limit);
        char *slash = strrchr(group, '/');
        if (!slash || strcmp(group, "/") == 0)
            return least;
        *slash = '\0';
    }
}

static bool lists(char *controllers, const char *controller)
{
    while (controllers) {
        if (strcmp(strsep(&controllers, ","), controller) == 0)
            return true;
    }
    return false;
}

static int64_t limit_of(struct resource resource, const char *membership, const char *mount)
{
    FILE *file = fopen(membership, "re");
    if (!file)
        return INT64_MAX;
    int64_t least = INT64_MAX;
    char line[PATH_MAX];
    while (fgets(line, sizeof line, file)) { /* number:controllers:path */
        char *rest = line;
        strsep(&rest, ":");
        char *controllers = strsep(&rest, ":");
        char *group = strsep(&rest, "\n");
        bool is_unified = group && controllers[0] == '\0';
        if (is_unified || (group && lists(controllers, resource.controller)))
            least = smaller(least, limit_of_path(resource, mount, group, is_unified));
    }
    fclose(file);
    return least;
}

int cgroup_processors(const char *membership, const char *mount)
{
    return (int)smaller(limit_of((struct resource){"cpu", processors_of_group}, membership, mount), INT_MAX);
}

int64_t cgroup_memory(const char *membership, const char *mount)
{
    return limit_of((struct resource){"memory", memory_of_group}, membership, mount);
}
