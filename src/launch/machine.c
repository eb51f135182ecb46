#include "launch/machine.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>

#include "base/cgroup.h"
#include "base/memory.h"
#include "base/numbers.h"

static const hwloc_obj_type_t types[] = {
    [LEVEL_HWTHREAD] = HWLOC_OBJ_PU,      [LEVEL_CORE] = HWLOC_OBJ_CORE,
    [LEVEL_L2_CACHE] = HWLOC_OBJ_L2CACHE, [LEVEL_L3_CACHE] = HWLOC_OBJ_L3CACHE,
    [LEVEL_NUMA] = HWLOC_OBJ_NUMANODE,    [LEVEL_PACKAGE] = HWLOC_OBJ_PACKAGE,
    [LEVEL_NODE] = HWLOC_OBJ_MACHINE,
};

static void keep_level(hwloc_topology_t topology, enum level level)
{
    if (level != LEVEL_UNSTATED)
        hwloc_topology_set_type_filter(topology, types[level], HWLOC_TYPE_FILTER_KEEP_ALL);
}

/* hwloc has no other switch for them than a variable, which spawned jobs must not inherit. */
static bool init_without_plugins(hwloc_topology_t *topology)
{
    const char *name = "HWLOC_PLUGINS_PATH";
    const char *value = getenv(name);
    char *usual = value ? memory_string(value) : NULL;
    bool is_done = setenv(name, "", true) == 0 && hwloc_topology_init(topology) == 0;
    is_done &= (usual ? setenv(name, usual, true) : unsetenv(name)) == 0;
    free(usual);
    return is_done;
}

/* Discovery would otherwise be most of a small job's start-up: plugins pull in graphics libraries, the x86
 * backend visits every processor, and each cache is several files. */
static bool load_topology(const struct placement_rules *rules, hwloc_topology_t *topology)
{
    if (!init_without_plugins(topology))
        return false;
    hwloc_topology_set_components(*topology, HWLOC_TOPOLOGY_COMPONENTS_FLAG_BLACKLIST, "x86");
    hwloc_topology_set_flags(*topology, HWLOC_TOPOLOGY_FLAG_NO_DISTANCES | HWLOC_TOPOLOGY_FLAG_NO_MEMATTRS |
                                            HWLOC_TOPOLOGY_FLAG_NO_CPUKINDS);
    hwloc_topology_set_all_types_filter(*topology, HWLOC_TYPE_FILTER_KEEP_NONE);
    /* A memory node that is smaller than a socket hangs on a group, and would lose its extent without it. */
    hwloc_topology_set_type_filter(*topology, HWLOC_OBJ_GROUP, HWLOC_TYPE_FILTER_KEEP_STRUCTURE);
    keep_level(*topology, LEVEL_CORE);
    keep_level(*topology, LEVEL_PACKAGE);
    keep_level(*topology, rules->bind_to);
    keep_level(*topology, rules->map_by);
    return hwloc_topology_load(*topology) == 0;
}

static struct error *narrow_to_list(hwloc_bitmap_t usable, const char *list)
{
    hwloc_bitmap_t listed = hwloc_bitmap_alloc();
    struct error *error = NULL;
    if (hwloc_bitmap_list_sscanf(listed, list) == 0 && hwloc_bitmap_intersects(usable, listed)) {
        hwloc_bitmap_and(usable, usable, listed);
    } else {
        char allowed[200];
        hwloc_bitmap_list_snprintf(allowed, sizeof allowed, usable);
        error =
            error_new(MPI_ERR_ARG, "the list '%s' names none of the usable processors, %s", list, allowed);
        error_cause(error, "cpu-binding-failed");
    }
    hwloc_bitmap_free(listed);
    return error;
}

static struct error *read_machine(const struct placement_rules *rules, struct machine *machine)
{
    if (!load_topology(rules, &machine->topology))
        return error_cure(
            error_os(MPI_ERR_OTHER, errno, "cannot read the layout of this machine's processors"),
            "unset any HWLOC_ variables");
    machine->is_real = hwloc_topology_is_thissystem(machine->topology);
    machine->core_level = rules->hwthreads_are_cores ? LEVEL_HWTHREAD : LEVEL_CORE;
    machine->quota = machine->is_real ? cgroup_processors("/proc/self/cgroup", "/sys/fs/cgroup") : INT_MAX;

    hwloc_const_bitmap_t allowed = hwloc_topology_get_allowed_cpuset(machine->topology);
    machine->usable = hwloc_bitmap_dup(allowed);
    if (machine->is_real && hwloc_get_cpubind(machine->topology, machine->usable, HWLOC_CPUBIND_THREAD) == 0)
        hwloc_bitmap_and(machine->usable, machine->usable, allowed);
    return rules->cpu_list[0] ? narrow_to_list(machine->usable, rules->cpu_list) : NULL;
}

struct error *machine_get(const struct placement_rules *rules, const struct machine **machine)
{
    static struct machine this_one;
    *machine = &this_one;
    struct error *error = this_one.usable ? NULL : read_machine(rules, &this_one);
    if (error && this_one.usable) {
        hwloc_bitmap_free(this_one.usable);
        hwloc_topology_destroy(this_one.topology);
        this_one.usable = NULL; /* so that the next caller hears of it too */
    }
    return error;
}

/* A machine that does not show a level has a core for each hardware thread, and one of anything larger. */
static hwloc_obj_type_t type_of(const struct machine *machine, enum level level)
{
    if (hwloc_get_nbobjs_by_type(machine->topology, types[level]) > 0)
        return types[level];
    return level == LEVEL_CORE ? HWLOC_OBJ_PU : HWLOC_OBJ_MACHINE;
}

struct parts machine_parts(const struct machine *machine, enum level level, hwloc_const_bitmap_t within)
{
    hwloc_obj_type_t type = type_of(machine, level);
    int total = hwloc_get_nbobjs_by_type(machine->topology, type);
    struct parts parts = {.cpus = memory_zeroed(total, sizeof *parts.cpus)};
    /* Several kinds of memory can be local to the same processors, which still are one part. */
    hwloc_bitmap_t left = hwloc_bitmap_dup(within);
    for (int i = 0; i < total; i++) {
        hwloc_const_bitmap_t cpus = hwloc_get_obj_by_type(machine->topology, type, i)->cpuset;
        if (!hwloc_bitmap_intersects(cpus, left))
            continue;
        hwloc_bitmap_t part = hwloc_bitmap_alloc();
        hwloc_bitmap_and(part, cpus, left);
        hwloc_bitmap_andnot(left, left, part);
        parts.cpus[parts.count++] = part;
    }
    hwloc_bitmap_free(left);
    return parts;
}

void parts_clear(struct parts *parts)
{
    for (int i = 0; i < parts->count; i++)
        hwloc_bitmap_free(parts->cpus[i]);
    free(parts->cpus);
    *parts = (struct parts){0};
}

int machine_count(const struct machine *machine, enum level level)
{
    struct parts parts = machine_parts(machine, level, machine->usable);
    int count = parts.count;
    parts_clear(&parts);
    return count;
}

int machine_capacity(const struct machine *machine)
{
    return (int)smaller(machine_count(machine, machine->core_level), machine->quota);
}
