#include "boot/launcher.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/handover.h"
#include "base/settings.h"
#include "base/shortage.h"
#include "boot/agent_client.h"
#include "boot/ancestors.h"
#include "boot/pmi/pmi.h"
#include "boot/pmi/wire.h"
#include "boot/pmix/client.h"

static int trace_agent(void)
{
    int connection = handover_connect(getenv(JOIN_SOCKET_VARIABLE));
    if (connection < 0) {
        shortage_is_fatal(errno, "from the agent of `keel run`");
        return ancestor_that_set(JOIN_SOCKET_VARIABLE) + 1; /* lose a tie with a launcher that is there */
    }
    int generation = ancestor_behind(connection, JOIN_SOCKET_VARIABLE);
    close(connection);
    return generation;
}

static int trace_pmi1(void)
{
    int inherited = wire_inherited_socket();
    return inherited >= 0 ? ancestor_behind(inherited, "PMI_FD") : ancestor_that_set("PMI_PORT");
}

static int trace_pmix(void)
{
    return ancestor_that_set("PMIX_NAMESPACE");
}

static int trace_pmi2(void)
{
    return ancestor_that_set("PALS_APID");
}

/* A batch script has a task's variables too, but belongs to no step. */
static int trace_slurm(void)
{
    if (!getenv("SLURM_STEP_ID"))
        return NO_ANCESTOR;
    int generation = ancestor_that_set("SLURM_TASK_PID");
    bool is_task = ancestor_pid(generation - 1) == service_variable("SLURM_TASK_PID", -1);
    return is_task ? generation : NO_ANCESTOR;
}

struct candidate {
    const struct service *service;
    int (*trace)(void);        /* to a generation, or NO_ANCESTOR */
    const char *step_variable; /* where Slurm, if it is the server, writes "JOB.STEP" */
    const char *variables;     /* for people */
};

/* Of equally near ones, the first counts. */
static const struct candidate candidates[] = {
    [LAUNCHER_KEEL] = {&agent_service, trace_agent, NULL, JOIN_SOCKET_VARIABLE " is not set"},
    [LAUNCHER_PMI1] = {&pmi1_service, trace_pmi1, "PMI_JOBID", "PMI_FD is not open and PMI_PORT is not set"},
    [LAUNCHER_PMIX] = {&pmix_service, trace_pmix, "PMIX_NAMESPACE", "PMIX_NAMESPACE or PMIX_RANK is not set"},
    [LAUNCHER_PMI2] = {&pmi2_service, trace_pmi2, NULL, NULL},
};

/* srun hands its tasks the variables of an outer launcher together with its own. */
static bool is_left_over(const struct candidate *candidate)
{
    if (!candidate->step_variable)
        return false;
    char step[64];
    snprintf(step, sizeof step, "%s.%s", getenv("SLURM_JOB_ID") ?: "", getenv("SLURM_STEP_ID") ?: "");
    const char *name = getenv(candidate->step_variable) ?: "";
    return strcmp(name + strcspn(name, "0123456789"), step) != 0;
}

static const struct service *find_nearest(int *nearest)
{
    const struct service *found = NULL;
    int slurm = trace_slurm();
    *nearest = slurm;
    for (int i = LAUNCHER_KEEL; i <= LAUNCHER_PMI2; i++) {
        const struct candidate *candidate = &candidates[i];
        if (!candidate->service->is_offered())
            continue;
        int generation = candidate->trace();
        if (generation > *nearest || (found && generation == *nearest))
            continue;
        if (slurm != NO_ANCESTOR && generation == slurm && is_left_over(candidate))
            continue;
        found = candidate->service;
        *nearest = generation;
    }
    return found;
}

/* What launchers say of a job. SLURM_NTASKS is left out: a batch script has it too, and is one process. */
static const struct sign {
    const char *variable;
    bool is_size;
    const char *cure;
} signs[] = {
    {"PMI_SIZE", true, "have any wrapper leave the descriptor PMI_FD open"},
    {"OMPI_COMM_WORLD_SIZE", true, "have any wrapper pass on the PMIX_ variables"},
    {"SLURM_STEP_NUM_TASKS", true, "give srun --mpi=pmi2 or --mpi=pmix"},
    {"PMIX_RANK", false, "have any wrapper pass on the PMIX_ variables"},
    {"PALS_RANKID", false, "have any wrapper pass on the PALS_ variables"},
};

static const struct sign *nearest_sign(int slurm, int *generation)
{
    /* A step that was started without PMI says nothing but its own size. */
    bool is_bare_step = slurm != NO_ANCESTOR && is_left_over(&candidates[LAUNCHER_PMI1]);
    const struct sign *found = NULL;
    *generation = slurm;
    for (const struct sign *sign = signs; sign < signs + COUNT_OF(signs); sign++) {
        if (!*(getenv(sign->variable) ?: ""))
            continue;
        int setter = ancestor_that_set(sign->variable);
        bool is_slurms = strcmp(sign->variable, "SLURM_STEP_NUM_TASKS") == 0;
        if (!found || setter < *generation || (setter == *generation && is_slurms && is_bare_step)) {
            found = sign;
            *generation = setter;
        }
    }
    return found;
}

static struct error *refuse_several_ranks(const struct sign *sign)
{
    if (!sign || (sign->is_size && service_variable(sign->variable, 1) <= 1))
        return NULL;
    struct error *error = error_new(
        MPI_ERR_OTHER, "this process is one of several ranks (%s=%.40s), and has no way to join them",
        sign->variable, getenv(sign->variable));
    return error_cure(error_cause(error, "launcher-mismatch"),
                      "%s, or start the job with `keel run`; KEEL_LAUNCHER=none runs each process alone",
                      sign->cure);
}

/* A program that a rank starts has all of its variables, and is no part of its job. */
static bool descends_from_rank(int launcher_generation)
{
    char path[PATH_MAX];
    for (int generation = 1; generation < launcher_generation && ancestor_pid(generation) != 0;
         generation++) {
        if (ancestor_maps(generation, "/memfd:" BOARD_FILE_NAME " ", path))
            return true;
    }
    return false;
}

static struct error *check_offer(const struct candidate *candidate)
{
    if (!candidate->variables || candidate->service->is_offered())
        return NULL;
    struct error *error = error_new(MPI_ERR_OTHER, "KEEL_LAUNCHER asks for %s, but %s",
                                    candidate->service->name, candidate->variables);
    return error_cure(error_cause(error, "launcher-mismatch"),
                      "start the job with such a launcher, or unset KEEL_LAUNCHER");
}

bool launcher_is_suspected(void)
{
    for (size_t i = 0; i < COUNT_OF(signs); i++) {
        if (getenv(signs[i].variable))
            return true;
    }
    return agent_service.is_offered() || getenv("PMI_PORT");
}

struct error *launcher_recognise(struct launcher *launcher)
{
    *launcher = (struct launcher){0};
    if (settings.launcher == LAUNCHER_NONE)
        return NULL;
    int generation = NO_ANCESTOR;
    const struct service *found = find_nearest(&generation);
    const struct sign *sign = found ? NULL : nearest_sign(generation, &generation);
    if ((found || sign) && descends_from_rank(generation))
        return NULL;
    launcher->pid = ancestor_pid(generation);

    if (settings.launcher >= LAUNCHER_KEEL && settings.launcher <= LAUNCHER_PMI2) {
        struct error *error = check_offer(&candidates[settings.launcher]);
        launcher->service = error ? NULL : candidates[settings.launcher].service;
        return error;
    }
    /* A conversation can be had only once, and a job of one rank may run any number of programs. */
    bool is_alone =
        found == &pmi1_service && wire_inherited_socket() >= 0 && service_variable("PMI_SIZE", 0) == 1;
    launcher->service = is_alone ? NULL : found;
    return refuse_several_ranks(sign);
}
