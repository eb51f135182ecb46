#include "launch/planner/layout.h"

#include <stdlib.h>
#include <string.h>

#include "base/numbers.h"
#include "launch/machine.h"
#include "launch/planner/own_host.h"
#include "launch/planner/pool.h"

/* Consecutive programs that share a pool, and are dealt over it as one. */
struct party {
    const struct order *order;
    struct program *programs;
    int program_count;
    struct roster pool;
    int64_t cores; /* of the pool, where the number of ranks goes by them; otherwise 0 */
};

/* So many cores for so many of a scheduler's processors. */
struct ratio {
    int64_t cores, cpus;
};

static int count_open_programs(const struct party *party)
{
    int count = 0;
    for (int i = 0; i < party->program_count; i++)
        count += party->programs[i].demand.rank_count == 0;
    return count;
}

static int64_t count_ranks(const struct party *party)
{
    int64_t count = 0;
    for (int i = 0; i < party->program_count; i++)
        count += party->programs[i].demand.rank_count;
    return count;
}

static int most_threads(const struct party *party)
{
    int threads = 1;
    for (int i = 0; i < party->program_count; i++)
        threads = (int)larger(threads, party->programs[i].demand.threads);
    return threads;
}

/* Slurm counts hardware threads at some sites and cores at others. On a node of the allocation, the cores
 * that we may use show which. Anywhere else, the safer guess is hardware threads. */
static struct ratio cores_per_cpu(const struct machine *machine, const struct roster *allotted)
{
    const struct roster_host *own = roster_find(allotted, own_host_name());
    if (own && own->slots >= machine_capacity(machine))
        return (struct ratio){machine_capacity(machine), own->slots};
    return (struct ratio){machine_count(machine, machine->core_level),
                          machine_count(machine, LEVEL_HWTHREAD)};
}

static void give_slots_by_cores(struct party *party, const struct machine *machine, struct ratio ratio)
{
    int capacity = machine_capacity(machine);
    int threads = most_threads(party);
    for (int i = 0; i < party->pool.host_count; i++) {
        struct roster_host *host = party->pool.hosts[i];
        int64_t cores = capacity;
        if (party->pool.slot_kind == SLOTS_CPUS)
            cores = larger(1, host->slots * ratio.cores / ratio.cpus);
        party->cores += cores;
        host->slots = larger(1, cores / threads);
    }
    roster_restate(&party->pool, SLOTS_ALLOTTED);
}

static void give_equal_slots(struct party *party, int64_t slots)
{
    for (int i = 0; i < party->pool.host_count; i++)
        party->pool.hosts[i]->slots = slots;
    roster_restate(&party->pool, SLOTS_WRITTEN);
}

/* Makes the pool's slots count ranks. Reading the machine takes time, so it is done only if need be. */
static struct error *settle_slots(struct party *party, const struct roster *allotted,
                                  const struct placement_rules *rules)
{
    enum slot_kind kind = party->pool.slot_kind;
    bool goes_by_cores = kind == SLOTS_CPUS || (kind == SLOTS_UNSTATED && count_open_programs(party) > 0);
    if (party->order->ranks_per_node && !rules->ranks_per_part) {
        give_equal_slots(party, party->order->ranks_per_node);
        return NULL;
    }
    if (!rules->ranks_per_part && !goes_by_cores)
        return NULL;
    const struct machine *machine = NULL;
    struct error *error = machine_get(rules, &machine);
    if (error)
        return error;
    if (rules->ranks_per_part) {
        int64_t slots = (int64_t)rules->ranks_per_part * machine_count(machine, rules->map_by);
        give_equal_slots(party, smaller(slots, party->order->ranks_per_node ?: slots));
    } else {
        give_slots_by_cores(party, machine, cores_per_cpu(machine, allotted));
    }
    return NULL;
}

/* Programs without -n share what the others leave, and get at least one rank each. */
static void fill_open_counts(struct party *party)
{
    int open_count = count_open_programs(party);
    bool shares_cores = party->cores > 0 && party->program_count > 1;
    int64_t left = shares_cores ? party->cores : roster_slots(&party->pool);
    for (int i = 0; i < party->program_count; i++) {
        const struct demand *demand = &party->programs[i].demand;
        left -= (int64_t)demand->rank_count * (shares_cores ? demand->threads : 1);
    }
    for (int i = 0; open_count > 0 && i < party->program_count; i++) {
        struct demand *demand = &party->programs[i].demand;
        int64_t share = left / open_count / (shares_cores ? demand->threads : 1);
        if (demand->rank_count == 0)
            demand->rank_count = (int)clamp(share, 1, INT32_MAX);
    }
}

static enum distribution choose_distribution(const struct party *party)
{
    const struct order *order = party->order;
    if (order->distribution != DISTRIBUTION_UNSTATED)
        return order->distribution;
    const char *allotted = getenv(allocation_variable("SLURM_DISTRIBUTION").name);
    if (party->pool.slot_kind == SLOTS_ALLOTTED && allotted &&
        strncmp(allotted, "cyclic", strlen("cyclic")) == 0)
        return DISTRIBUTION_CYCLIC;
    if (count_ranks(party) == roster_slots(&party->pool))
        return DISTRIBUTION_FILL;
    bool spreads = order->node_count > 0;
    if (party->pool.slot_kind == SLOTS_ALLOTTED)
        spreads |= order->spreads_like_srun;
    if (party->pool.slot_kind == SLOTS_UNSTATED)
        spreads |= order->spreads_like_srun || order->rules.map_by != LEVEL_UNSTATED;
    return spreads ? DISTRIBUTION_SPREAD : DISTRIBUTION_FILL;
}

static struct error *seat_party(struct party *party, struct plan *plan, struct seating *seating)
{
    fill_open_counts(party);
    long long count = count_ranks(party);
    if (plan->size + count > MOST_RANKS)
        return error_new(MPI_ERR_ARG, "the job has %lld ranks or more, and the most is %d",
                         plan->size + count, MOST_RANKS);
    if (count < party->order->node_count)
        return error_cure(error_new(MPI_ERR_ARG, "%d nodes need as many ranks, and there are only %lld",
                                    party->order->node_count, count),
                          "raise -n, or lower -N");
    plan->size += (int)count;
    deal_ranks(&party->pool, choose_distribution(party), (int)count,
               party->program_count == plan->program_count, seating);
    return NULL;
}

/* Where no count is known, a host is taken to be like this one. The agent here needs the machine anyway. */
static int64_t usual_slots(const struct party *party, const struct placement_rules *rules)
{
    const struct machine *machine = NULL;
    struct error *error = machine_get(rules, &machine);
    if (!error)
        return larger(1, machine_capacity(machine) / most_threads(party));
    error_free(error); /* an agent meets it too, if it matters */
    return 1;
}

static void widen_universe(const struct party *party, const struct placement_rules *rules,
                           struct roster *universe)
{
    int64_t usual = party->pool.slot_kind == SLOTS_UNSTATED ? usual_slots(party, rules) : 0;
    for (int i = 0; i < party->pool.host_count; i++) {
        const struct roster_host *host = party->pool.hosts[i];
        struct roster_host *berth = roster_find(universe, host->name);
        if (!berth)
            berth = roster_add(universe, &(struct mention){.name = host->name, .user = host->user});
        berth->slots = larger(berth->slots, usual ? usual : host->slots);
    }
}

int layout_party_size(const struct order *order, int first)
{
    int end = first + 1;
    while (end < order->program_count && order->programs[end].host_list.host_count == 0 &&
           order->programs[end].host_file.host_count == 0)
        end++;
    return end - first;
}

struct error *layout_make(const struct order *order, const struct allocation *allocation, struct plan *plan,
                          struct seating *seating)
{
    struct sources sources = {.allocation = &allocation->hosts};
    struct error *error = NULL;
    for (int first = 0; first < order->program_count && !error;) {
        const struct order_program *asked = &order->programs[first];
        sources.list = &asked->host_list;
        if (first == 0 || asked->host_file.host_count)
            sources.file = &asked->host_file;
        struct party party = {.order = order,
                              .programs = &plan->programs[first],
                              .program_count = layout_party_size(order, first)};
        error = pool_choose(order, &sources, &party.pool);
        if (!error)
            error = settle_slots(&party, &allocation->hosts, &plan->rules);
        if (!error)
            error = seat_party(&party, plan, seating);
        if (!error)
            widen_universe(&party, &plan->rules, &seating->universe);
        roster_clear(&party.pool);
        first += party.program_count;
    }
    return error;
}
