#include "launch/planner/start_method.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/memory.h"
#include "launch/format.h"

static bool has_program(const char *folder, const char *name)
{
    char *path = format_string("%s/%s", folder, name);
    bool is_there = access(path, X_OK) == 0;
    free(path);
    return is_there;
}

/* Of all the programs called mpiexec, only that of PALS has an aprun beside it. NULL if there is none. */
static char *find_pals(void)
{
    const char *search_path = getenv("PATH");
    char *folders = memory_string(search_path ? search_path : "");
    char *found = NULL;
    for (char *rest = folders; rest && !found;) {
        const char *folder = strsep(&rest, ":");
        if (folder[0] == '/' && has_program(folder, "aprun") && has_program(folder, "mpiexec"))
            found = format_string("%s/mpiexec", folder);
    }
    free(folders);
    return found;
}

static enum start_method usual_method(const struct order *order, enum scheduler scheduler)
{
    if (scheduler == SCHEDULER_SLURM)
        return START_SRUN;
    char *pals = scheduler == SCHEDULER_PBS && !order->start_program ? find_pals() : NULL;
    enum start_method method = pals ? START_PALS : START_SSH;
    free(pals);
    return method;
}

struct error *start_method_choose(const struct order *order, enum scheduler scheduler, struct plan *plan)
{
    if (plan->host_count == 1 && plan->own_host == 0) {
        plan->start_method = START_FORK;
        return NULL;
    }
    plan->start_method = order->has_start_method ? order->start_method : usual_method(order, scheduler);
    if (plan->start_method == START_FORK)
        return error_cure(error_new(MPI_ERR_ARG, "the launcher 'fork' cannot reach the host %s",
                                    plan_host_name(plan, plan->own_host == 0 ? 1 : 0)),
                          "leave --launcher out, or name only this machine");
    if (order->start_program)
        plan->start_program = memory_string(order->start_program);
    else if (plan->start_method == START_PALS)
        plan->start_program = find_pals();
    if (plan->start_method == START_PALS && !plan->start_program)
        return error_cure(error_new(MPI_ERR_ARG, "the mpiexec of PALS is not on PATH"),
                          "load the cray-pals module, or give its path with --launcher-exec");
    return NULL;
}
