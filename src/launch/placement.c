#include "launch/placement.h"

#include <stdlib.h>

#include "base/memory.h"
#include "base/numbers.h"

struct placer {
    const struct machine *machine;
    const struct placement_rules *rules;
    struct demand *demands; /* by seat */
    int other_ranks;
    struct placement placement;
};

struct domain {
    struct parts units; /* the cores, or the hardware threads */
    int cores, hwthreads, units_per_core;
    int64_t threads; /* of all its ranks */
    int64_t threads_seated;
};

static bool maps_to_parts(const struct placement_rules *rules)
{
    return rules->map_by > LEVEL_CORE && rules->map_by < LEVEL_NODE;
}

static bool maps_compactly(const struct placement_rules *rules)
{
    return rules->map_by == LEVEL_HWTHREAD || rules->map_by == LEVEL_CORE;
}

static bool should_bind(const struct placer *placer, int64_t threads, int fewest_threads)
{
    const struct placement_rules *rules = placer->rules;
    if (rules->bind_to != LEVEL_UNSTATED)
        return rules->bind_to != LEVEL_NODE;
    if (placer->other_ranks > 0)
        return false; /* every host would choose the same cores */
    if (threads > machine_count(placer->machine, LEVEL_HWTHREAD))
        return false; /* the kernel shares out a crowded node better */
    bool fills_node = threads + fewest_threads > machine_count(placer->machine, placer->machine->core_level);
    return fills_node || rules->has_scheduler || maps_to_parts(rules) || maps_compactly(rules);
}

static void choose_units(const struct placer *placer, struct domain *domain, hwloc_const_bitmap_t cpus)
{
    const struct placement_rules *rules = placer->rules;
    bool are_cores_too_few = domain->threads > domain->cores && domain->threads <= domain->hwthreads;
    bool goes_by_hwthreads =
        are_cores_too_few || rules->bind_to == LEVEL_HWTHREAD || rules->map_by == LEVEL_HWTHREAD;
    enum level level = goes_by_hwthreads ? LEVEL_HWTHREAD : placer->machine->core_level;
    domain->units = machine_parts(placer->machine, level, cpus);
    domain->units_per_core = domain->units.count / domain->cores;
}

static void seat_rank(struct placer *placer, struct domain *domain, int position)
{
    const struct placement_rules *rules = placer->rules;
    const struct demand *demand = &placer->demands[position];
    int unit_count = domain->units.count;
    int64_t first = domain->threads_seated;
    int64_t count = smaller(demand->threads, unit_count);
    domain->threads_seated += demand->threads;

    if (domain->threads <= unit_count && !maps_compactly(rules)) {
        first = first * unit_count / domain->threads;
        if (!demand->is_exact && rules->bind_to != LEVEL_CORE && rules->bind_to != LEVEL_HWTHREAD)
            count = domain->threads_seated * unit_count / domain->threads - first;
    }
    if (domain->threads > unit_count)
        placer->placement.is_crowded = true;

    struct seat *seat = &placer->placement.seats[position];
    seat->cpus = hwloc_bitmap_alloc();
    for (int64_t unit = first; unit < first + count; unit++)
        hwloc_bitmap_or(seat->cpus, seat->cpus, domain->units.cpus[unit % unit_count]);
    seat->threads = demand->is_exact ? demand->threads : (int)larger(1, count / domain->units_per_core);
}

static int count_cores(const struct machine *machine, hwloc_const_bitmap_t cpus)
{
    struct parts cores = machine_parts(machine, machine->core_level, cpus);
    int count = cores.count;
    parts_clear(&cores);
    return count;
}

/* The next domain from `first` on with cores to spare, or else hardware threads. A job may have few of one
 * domain's and many of another's. */
static int domain_with_room(const struct domain *domains, int count, int first, int threads)
{
    for (int i = 0; i < 2 * count; i++) {
        const struct domain *domain = &domains[(first + i) % count];
        if (domain->threads + threads <= (i < count ? domain->cores : domain->hwthreads))
            return (first + i) % count;
    }
    return first;
}

/* Returns each rank's domain. */
static int *deal_to_domains(const struct placer *placer, struct domain *domains, int count)
{
    int per_part = placer->rules->ranks_per_part;
    int *homes = memory_zeroed(placer->placement.seat_count, sizeof *homes);
    for (int i = 0, next = 0; i < placer->placement.seat_count; i++) {
        int threads = placer->demands[i].threads;
        homes[i] = per_part ? i / per_part % count : domain_with_room(domains, count, next, threads);
        domains[homes[i]].threads += threads;
        next = (homes[i] + 1) % count;
    }
    return homes;
}

static void seat_ranks(struct placer *placer)
{
    const struct placement_rules *rules = placer->rules;
    bool has_domains = maps_to_parts(rules) || (maps_compactly(rules) && rules->ranks_per_part > 1);
    struct parts parts =
        machine_parts(placer->machine, has_domains ? rules->map_by : LEVEL_NODE, placer->machine->usable);
    struct domain *domains = memory_zeroed(parts.count, sizeof *domains);
    for (int i = 0; i < parts.count; i++) {
        domains[i].cores = count_cores(placer->machine, parts.cpus[i]);
        domains[i].hwthreads = hwloc_bitmap_weight(parts.cpus[i]);
    }
    int *homes = deal_to_domains(placer, domains, parts.count);
    for (int i = 0; i < parts.count; i++)
        choose_units(placer, &domains[i], parts.cpus[i]);
    for (int i = 0; i < placer->placement.seat_count; i++)
        seat_rank(placer, &domains[homes[i]], i);
    for (int i = 0; i < parts.count; i++)
        parts_clear(&domains[i].units);
    free(homes);
    free(domains);
    parts_clear(&parts);
}

/* A rank that needs one core gets the one part where its share begins, even if the share reaches further. */
static void widen_seats(struct placer *placer, enum level level)
{
    struct parts parts = machine_parts(placer->machine, level, placer->machine->usable);
    for (int i = 0; i < placer->placement.seat_count; i++) {
        struct seat *seat = &placer->placement.seats[i];
        hwloc_bitmap_t cpus = seat->cpus;
        if (placer->demands[i].threads == 1)
            hwloc_bitmap_singlify(cpus);
        for (int j = 0; j < parts.count; j++) {
            if (hwloc_bitmap_intersects(cpus, parts.cpus[j]))
                hwloc_bitmap_or(cpus, cpus, parts.cpus[j]);
        }
        if (!placer->demands[i].is_exact && seat->threads > 1)
            seat->threads = (int)smaller(seat->threads, count_cores(placer->machine, cpus));
    }
    parts_clear(&parts);
}

static void leave_unbound(struct placer *placer, int64_t threads)
{
    int capacity = machine_capacity(placer->machine);
    for (int i = 0; i < placer->placement.seat_count; i++) {
        const struct demand *demand = &placer->demands[i];
        struct seat *seat = &placer->placement.seats[i];
        seat->threads = demand->is_exact ? demand->threads : (int)larger(1, capacity / threads);
        if (placer->rules->cpu_list[0])
            seat->cpus = hwloc_bitmap_dup(placer->machine->usable);
    }
}

struct placement placement_make(const struct machine *machine, const struct plan *plan, int node,
                                int other_ranks)
{
    struct ranks ranks = {0};
    node_map_list_ranks(&plan->nodes, node, plan->size, &ranks);
    int count = ranks.size;
    int64_t processors = smaller(machine_count(machine, LEVEL_HWTHREAD), machine->quota);
    struct placer placer = {
        .machine = machine,
        .rules = &plan->rules,
        .demands = memory_zeroed(count, sizeof(struct demand)),
        .other_ranks = other_ranks,
        .placement = {.is_crowded = count + other_ranks > processors,
                      .seat_count = count,
                      .seats = memory_zeroed(count, sizeof(struct seat))},
    };
    int64_t threads = 0;
    int fewest_threads = INT32_MAX;
    for (int i = 0; i < count; i++) {
        int rank = ranks_at(&ranks, i);
        placer.demands[i] = plan->programs[plan_appnum(plan, rank)].demand;
        threads += placer.demands[i].threads;
        fewest_threads = (int)smaller(fewest_threads, placer.demands[i].threads);
    }
    if (should_bind(&placer, threads, fewest_threads)) {
        seat_ranks(&placer);
        if (plan->rules.bind_to >= LEVEL_CORE)
            widen_seats(&placer,
                        plan->rules.bind_to == LEVEL_CORE ? machine->core_level : plan->rules.bind_to);
    } else {
        leave_unbound(&placer, larger(1, threads + other_ranks));
    }
    free(placer.demands);
    ranks_clear(&ranks);
    return placer.placement;
}

void placement_clear(struct placement *placement)
{
    for (int i = 0; i < placement->seat_count; i++)
        hwloc_bitmap_free(placement->seats[i].cpus);
    free(placement->seats);
    *placement = (struct placement){0};
}
