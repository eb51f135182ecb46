/* machine.h - the processors of this node that the job may use, as hwloc sees them. */
#pragma once

#include <hwloc.h>

#include "base/error.h"
#include "launch/plan.h"

struct machine {
    hwloc_topology_t topology;
    hwloc_bitmap_t usable;
    bool is_real;          /* not described by HWLOC_SYNTHETIC or HWLOC_XMLFILE */
    enum level core_level; /* what counts as a core */
    int quota;             /* processors' worth of time that control groups allow */
};

/* The usable processors of each part of one level, in the machine's order. */
struct parts {
    int count;
    hwloc_bitmap_t *cpus;
};

/* The machine is read on the first call, and kept. */
struct error *machine_get(const struct placement_rules *rules, const struct machine **machine);

/* The parts that have a processor in `within`, cut down to it. */
struct parts machine_parts(const struct machine *machine, enum level level, hwloc_const_bitmap_t within);
void parts_clear(struct parts *parts);

int machine_count(const struct machine *machine, enum level level);

/* Usable cores, or fewer under a quota. */
int machine_capacity(const struct machine *machine);
