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

static bool lists(char *controllers, const char *controller)
{
    while (controllers) {
        if (strcmp(strsep(&controllers, ","), controller) == 0)
            return true;
    }
    return false;
}

/* Shortens the path to that of the group above. False at the top. */
static bool go_up(char *group)
{
    char *slash = strrchr(group, '/');
    if (!slash || strcmp(group, "/") == 0)
        return false;
    *slash = '\0';
    return true;
}

void cgroup_visit(const char *controller, const char *membership, const char *mount, cgroup_visitor *visit,
                  void *context)
{
    FILE *file = fopen(membership, "re");
    if (!file)
        return;
    char line[PATH_MAX];
    while (fgets(line, sizeof line, file)) { /* number:controllers:path */
        char *rest = line;
        strsep(&rest, ":");
        char *controllers = strsep(&rest, ":");
        char *group = strsep(&rest, "\n");
        bool is_unified = group && controllers[0] == '\0';
        if (!group || (!is_unified && !lists(controllers, controller)))
            continue;
        do {
            char directory[PATH_MAX];
            snprintf(directory, sizeof directory, "%s/%s%s", mount, is_unified ? "" : controller, group);
            visit(directory, is_unified, context);
        } while (go_up(group));
    }
    fclose(file);
}

struct search {
    int64_t (*limit_of_group)(const char *directory, bool is_unified); /* not positive if there is none */
    int64_t least;
};

static void keep_least(const char *directory, bool is_unified, void *context)
{
    struct search *search = context;
    int64_t limit = search->limit_of_group(directory, is_unified);
    if (limit > 0)
        search->least = smaller(search->least, limit);
}

int cgroup_processors(const char *membership, const char *mount)
{
    struct search search = {processors_of_group, INT_MAX};
    cgroup_visit("cpu", membership, mount, keep_least, &search);
    return (int)search.least;
}

int64_t cgroup_memory(const char *membership, const char *mount)
{
    struct search search = {memory_of_group, INT64_MAX};
    cgroup_visit("memory", membership, mount, keep_least, &search);
    return search.least;
}
