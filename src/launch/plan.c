#include "launch/plan.h"

#include <stdlib.h>

#include "base/memory.h"

void plan_add_host(struct plan *plan, const char *name, const char *user)
{
    int count = plan->host_count++;
    if ((count & (count + 1)) == 0) /* the room doubles at 0, 1, 3, 7, ... */
        plan->hosts = memory_resize(plan->hosts, 2 * count + 1, sizeof *plan->hosts);
    plan->hosts[count] =
        (struct host){.name = memory_string(name), .user = user ? memory_string(user) : NULL};
}

const char *plan_host_name(const struct plan *plan, int node)
{
    return plan->hosts[node - plan->first_host].name;
}

const char *plan_host_of_rank(const struct plan *plan, int rank)
{
    return plan_host_name(plan, node_map_find(&plan->nodes, rank));
}

int plan_forked_host(const struct plan *plan)
{
    if (plan->start_method == START_FORK)
        return 0;
    return plan->start_method == START_SSH ? plan->own_host : NO_HOST;
}

int plan_appnum(const struct plan *plan, int rank)
{
    int appnum = 0;
    while (rank >= plan->programs[appnum].demand.rank_count)
        rank -= plan->programs[appnum++].demand.rank_count;
    return appnum;
}

void plan_clear(struct plan *plan)
{
    for (int i = 0; plan->programs && i < plan->program_count; i++) {
        struct program *program = &plan->programs[i];
        free(program->path);
        free(program->directory);
        words_clear(&program->arguments);
        words_clear(&program->environment);
    }
    free(plan->programs);
    for (int i = 0; plan->hosts && i < plan->host_count; i++) {
        free(plan->hosts[i].name);
        free(plan->hosts[i].user);
    }
    free(plan->hosts);
    for (int i = 0; i < plan->berth_count; i++) {
        free(plan->berths[i].name);
        free(plan->berths[i].user);
    }
    free(plan->berths);
    node_map_clear(&plan->nodes);
    free(plan->start_program);
    words_clear(&plan->callers_host_variables);
    *plan = (struct plan){0};
}
