#include "launch/planner/planner.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/memory.h"
#include "base/numbers.h"
#include "launch/machine.h"
#include "launch/planner/environment.h"
#include "launch/planner/layout.h"
#include "launch/planner/own_host.h"
#include "launch/planner/pool.h"
#include "launch/planner/start_method.h"

/* Slurm, PBS, LSF and Flux. */
static const char *const scheduler_variables[] = {"SLURM_JOB_ID", "PBS_JOBID", "LSB_JOBID", "FLUX_JOB_ID"};

const char *planner_scheduler_job(void)
{
    for (size_t i = 0; i < COUNT_OF(scheduler_variables); i++) {
        if (getenv(scheduler_variables[i]))
            return getenv(scheduler_variables[i]);
    }
    return NULL;
}

/* A site that confines no job lets each see all cores, and each would bind its ranks to the same ones. */
static bool sees_more_than_allotted(const struct placement_rules *rules)
{
    int allotted = environment_count(getenv("SLURM_CPUS_ON_NODE"));
    if (allotted == 0)
        return false;
    const struct machine *machine = NULL;
    struct error *error = machine_get(rules, &machine);
    bool sees_more = !error && allotted < machine_count(machine, LEVEL_CORE);
    error_free(error); /* an agent meets it too */
    return sees_more;
}

static struct demand demand_of(const struct order *order, const struct order_program *asked,
                               const struct words *environment)
{
    int stated = asked->cpus_per_rank ? asked->cpus_per_rank : order->cpus_per_rank;
    int allotted = environment_count(words_get(environment, allocation_variable("SLURM_CPUS_PER_TASK").name));
    if (allotted == 0) /* the ranks may inherit no variables */
        allotted = environment_count(getenv(allocation_variable("SLURM_CPUS_PER_TASK").name));
    int threads = environment_count(words_get(environment, "OMP_NUM_THREADS"));
    return (struct demand){.rank_count = asked->rank_count,
                           .threads = stated ? stated : (int)larger(1, larger(allotted, threads)),
                           .is_exact = stated || allotted};
}

static void take_hosts(struct plan *plan, const struct roster *roster, int count)
{
    for (int i = 0; i < count; i++)
        plan_add_host(plan, roster->hosts[i]->name, roster->hosts[i]->user);
    const struct roster_host *own = roster_find(roster, own_host_name());
    plan->own_host = own && own->position < count ? own->position : NO_HOST;
}

static void take_universe(struct plan *plan, const struct roster *universe)
{
    plan->berth_count = universe->host_count;
    plan->berths = memory_zeroed(plan->berth_count, sizeof *plan->berths);
    for (int i = 0; i < plan->berth_count; i++) {
        const struct roster_host *host = universe->hosts[i];
        char *user = host->user ? memory_string(host->user) : NULL;
        plan->berths[i] = (struct berth){memory_string(host->name), user, host->slots};
    }
}

static void take_seating(struct plan *plan, struct seating *seating)
{
    take_universe(plan, &seating->universe);
    take_hosts(plan, &seating->nodes, seating->nodes.host_count);
    plan->nodes = seating->map;
    seating->map = (struct node_map){0};
}

static void warn_of_unread_hosts(const struct order *order)
{
    static const char *const names[] = {"HYDRA_HOST_FILE", "I_MPI_HYDRA_HOST_FILE", "LSB_MCPU_HOSTS",
                                        "LSB_HOSTS", "PE_HOSTFILE"};
    if (order->programs[0].host_list.host_count > 0 || order->programs[0].host_file.host_count > 0)
        return;
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (getenv(names[i])) {
            fprintf(stderr,
                    "keel: %s is not read, so the job runs here; name its hosts with --hosts or --hostfile\n",
                    names[i]);
            return;
        }
    }
}

static struct error *choose_hosts(const struct order *order, struct plan *plan)
{
    struct allocation allocation;
    struct seating seating = {0};
    struct error *error = allocation_read(&allocation);
    if (!error && allocation.hosts.host_count == 0 && !order->is_spawned)
        warn_of_unread_hosts(order);
    if (!error)
        error = layout_make(order, &allocation, plan, &seating);
    if (!error) {
        take_seating(plan, &seating);
        int64_t room = order->universe_size ? order->universe_size : roster_slots(&seating.universe);
        plan->universe_size = (int)clamp(room, plan->size, INT32_MAX);
        error = start_method_choose(order, allocation.scheduler, plan);
    }
    seating_clear(&seating);
    roster_clear(&allocation.hosts);
    return error;
}

static struct error *load_settings(const struct order *order)
{
    struct words environment = environment_make(&order->variables, &order->programs[0].variables);
    struct error *error = environment_check_settings(&environment, false);
    words_clear(&environment);
    return error;
}

bool planner_list_candidates(const struct order *order, int most_spares, struct plan *plan)
{
    *plan = (struct plan){0};
    if (order->node_count == 0 || layout_party_size(order, 0) < order->program_count)
        return false;
    struct order unbounded = *order;
    unbounded.node_count = 0;
    struct allocation allocation = {0};
    struct sources sources = {&allocation.hosts, &order->programs[0].host_file,
                              &order->programs[0].host_list};
    struct roster pool = {0};
    struct error *error = load_settings(order);
    if (!error)
        error = allocation_read(&allocation);
    if (!error)
        error = pool_choose(&unbounded, &sources, &pool);
    if (!error) {
        take_hosts(plan, &pool, (int)smaller(pool.host_count, (int64_t)order->node_count + most_spares));
        error = start_method_choose(order, allocation.scheduler, plan);
    }
    bool has_choice = !error && plan->host_count > order->node_count;
    if (error)
        error_free(error);
    roster_clear(&pool);
    roster_clear(&allocation.hosts);
    return has_choice;
}

struct error *planner_lay_out(const struct order *order, struct plan *plan)
{
    *plan = (struct plan){.rules = order->rules,
                          .has_input = !order->has_no_input,
                          .survives = order->survives,
                          .program_count = order->program_count,
                          .programs = memory_zeroed(order->program_count, sizeof *plan->programs)};
    plan->rules.has_scheduler = planner_scheduler_job() && !sees_more_than_allotted(&plan->rules);
    for (int i = 0; i < plan->program_count; i++) {
        struct program *program = &plan->programs[i];
        program->environment = environment_make(&order->variables, &order->programs[i].variables);
        program->demand = demand_of(order, &order->programs[i], &program->environment);
        struct error *error = environment_check_settings(&program->environment, i == 0 && !order->is_spawned);
        if (error)
            return error;
    }
    return choose_hosts(order, plan);
}
