/* cards.h - which of a node's network cards is nearest to a rank. */
#pragma once

#include <sched.h>
#include <stdbool.h>

/* Its address on the PCI bus. */
struct card {
    bool is_known;
    unsigned domain, bus, device, function;
};

/* Of the RDMA card with this name, such as mlx5_0. `sysfs` is where that is mounted. */
struct card cards_locate(const char *sysfs, const char *name);

/* The position of the card whose NUMA node is nearest to any of the CPUs. Ranks that count their `turn` up
 * are dealt out evenly among cards that are equally near. */
int cards_choose(const char *sysfs, const struct card *cards, int count, const cpu_set_t *cpus, int turn);
