/* What the kernel says of the node: what it has, what it allows, and how busy it is. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/clock.h"
#include "examiner/examiner.h"

enum { LOAD_MILLISECONDS = 150 }; /* the kernel counts in ticks of 10 ms */

/* The columns of /proc/stat. Time that a hypervisor stole comes after these, and is no work of this node. */
enum { TICKS_IDLE = 3, TICKS_IOWAIT = 4, TICK_COLUMNS = 7 };

static bool begins_with(const char *line, const char *start)
{
    return strncmp(line, start, strlen(start)) == 0;
}

/* x86-64 has a "model name", and AArch64 a "CPU part". */
static int64_t digest_model(void)
{
    FILE *file = fopen("/proc/cpuinfo", "re");
    if (!file)
        return 0;
    uint32_t digest = 0;
    char line[256];
    while (digest == 0 && fgets(line, sizeof line, file)) {
        if (!begins_with(line, "model name") && !begins_with(line, "CPU part"))
            continue;
        for (const char *letter = line; *letter; letter++)
            digest = digest * 31 + (unsigned char)*letter;
    }
    fclose(file);
    return digest;
}

static int64_t limit_value(rlim_t limit)
{
    return limit > INT64_MAX ? INT64_MAX : (int64_t)limit;
}

void inventory_take(struct exam *exam, struct cpus *cpus)
{
    *cpus = (struct cpus){0};
    sched_getaffinity(0, sizeof cpus->set, cpus->set);
    cpus->count = CPU_COUNT_S(sizeof cpus->set, cpus->set);
    exam->usable_cpus = cpus->count;
    exam->online_cpus = sysconf(_SC_NPROCESSORS_ONLN);
    exam->model = digest_model();
    exam->memory = (int64_t)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);

    struct rlimit limit = {0};
    getrlimit(RLIMIT_MEMLOCK, &limit);
    exam->locked_limit = limit_value(limit.rlim_cur);
    getrlimit(RLIMIT_NOFILE, &limit);
    exam->descriptor_limit = limit_value(limit.rlim_max); /* the soft one is low on purpose, for select() */
}

struct ticks {
    int64_t busy, all;
};

static void add_ticks(struct ticks *ticks, char *columns)
{
    for (int column = 0; column < TICK_COLUMNS; column++) {
        int64_t count = strtoll(columns, &columns, 10);
        ticks->all += count;
        if (column != TICKS_IDLE && column != TICKS_IOWAIT)
            ticks->busy += count;
    }
}

static struct ticks count_ticks(const struct cpus *cpus)
{
    struct ticks ticks = {0};
    FILE *file = fopen("/proc/stat", "re");
    if (!file)
        return ticks;
    char line[512];
    while (fgets(line, sizeof line, file) && begins_with(line, "cpu")) {
        char *rest = line + strlen("cpu");
        if (!isdigit((unsigned char)*rest))
            continue;
        size_t cpu = strtoul(rest, &rest, 10);
        if (CPU_ISSET_S(cpu, sizeof cpus->set, cpus->set))
            add_ticks(&ticks, rest);
    }
    fclose(file);
    return ticks;
}

void load_measure(struct exam *exam, const struct cpus *cpus)
{
    struct ticks before = count_ticks(cpus);
    nanosleep(&(struct timespec){.tv_nsec = LOAD_MILLISECONDS * MILLISECOND}, NULL);
    struct ticks after = count_ticks(cpus);
    if (after.all > before.all)
        exam->stray_load = (after.busy - before.busy) * 100 * cpus->count / (after.all - before.all);
}
