#include "transport/ofi/cards.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/numbers.h"
#include "base/sysfs.h"

enum { MOST_NUMA_NODES = 1024, UNKNOWN_DISTANCE = INT_MAX };

struct card cards_locate(const char *sysfs, const char *name)
{
    char path[PATH_MAX];
    char target[PATH_MAX] = "";
    snprintf(path, sizeof path, "%s/class/infiniband/%s/device", sysfs, name);
    struct card card = {0};
    if (readlink(path, target, sizeof target - 1) > 0)
        card.is_known = sscanf(basename(target), "%x:%x:%x.%x", &card.domain, &card.bus, &card.device,
                               &card.function) == 4;
    return card;
}

/* Or -1. */
static long numa_node_of(const char *sysfs, const struct card *card)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/bus/pci/devices/%04x:%02x:%02x.%x/numa_node", sysfs, card->domain,
             card->bus, card->device, card->function);
    char *line = card->is_known ? sysfs_read_line(path) : NULL;
    long node = line ? strtol(line, NULL, 10) : -1;
    free(line);
    return node;
}

static bool node_exists(const char *sysfs, int node)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/devices/system/node/node%d", sysfs, node);
    return access(path, F_OK) == 0;
}

static bool node_has_any(const char *sysfs, int node, const cpu_set_t *cpus)
{
    for (int cpu = 0; cpu < CPU_SETSIZE; cpu++) {
        if (!CPU_ISSET(cpu, cpus))
            continue;
        char path[PATH_MAX];
        snprintf(path, sizeof path, "%s/devices/system/node/node%d/cpu%d", sysfs, node, cpu);
        if (access(path, F_OK) == 0)
            return true;
    }
    return false;
}

/* A node lists its distance to each node that exists, in order. Their numbers may have gaps. */
static int64_t distance_to(const char *sysfs, const struct card *card, const cpu_set_t *cpus)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/devices/system/node/node%ld/distance", sysfs, numa_node_of(sysfs, card));
    char *distances = sysfs_read_line(path);
    char *rest = distances;
    int64_t least = UNKNOWN_DISTANCE;
    for (int node = 0; rest && *rest && *rest != '\n' && node < MOST_NUMA_NODES; node++) {
        if (!node_exists(sysfs, node))
            continue;
        long distance = strtol(rest, &rest, 10);
        if (distance < least && node_has_any(sysfs, node, cpus))
            least = distance;
    }
    free(distances);
    return least;
}

int cards_choose(const char *sysfs, const struct card *cards, int count, const cpu_set_t *cpus, int turn)
{
    int *nearest = memory_zeroed(count, sizeof *nearest);
    int nearest_count = 1;
    int64_t least = distance_to(sysfs, &cards[0], cpus);
    for (int card = 1; card < count; card++) {
        int64_t distance = distance_to(sysfs, &cards[card], cpus);
        if (distance < least)
            nearest_count = 0;
        if (distance <= least)
            nearest[nearest_count++] = card;
        least = smaller(least, distance);
    }
    int chosen = nearest[turn % nearest_count];
    free(nearest);
    return chosen;
}
