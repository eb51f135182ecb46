#include "launch/planner/allocation.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "launch/planner/hostfile.h"

#define FIRST_COMPONENT "_HET_GROUP_0"

/* Slurm sets SLURM_TASKS_PER_NODE in any case: with none of these, to a task for each processor. */
static const char *const task_requests[] = {"SLURM_NTASKS", "SLURM_NTASKS_PER_NODE",
                                            "SLURM_NTASKS_PER_SOCKET", "SLURM_NTASKS_PER_CORE",
                                            "SLURM_NTASKS_PER_GPU"};

/* The components' variables are inherited by a job that is submitted from a heterogeneous one. */
static bool is_heterogeneous(void)
{
    const char *job = getenv("SLURM_JOB_ID");
    const char *first_component = getenv("SLURM_JOB_ID" FIRST_COMPONENT);
    return job && first_component && strcmp(job, first_component) == 0;
}

struct slurm_variable allocation_variable(const char *name)
{
    struct slurm_variable variable;
    snprintf(variable.name, sizeof variable.name, "%s" FIRST_COMPONENT, name);
    if (!is_heterogeneous() || !getenv(variable.name))
        snprintf(variable.name, sizeof variable.name, "%s", name);
    return variable;
}

static const char *value_of(const char *name)
{
    return getenv(allocation_variable(name).name);
}

static bool is_set(const char *name)
{
    const char *value = value_of(name);
    return value && value[0];
}

static bool has_asked_for_tasks(void)
{
    for (size_t i = 0; i < COUNT_OF(task_requests); i++) {
        if (is_set(task_requests[i]))
            return true;
    }
    return false;
}

/* Steps over "4" or "4(x2)". */
static bool take_counts(const char **text, long *slots, long *repeats)
{
    char *end = NULL;
    *slots = strtol(*text, &end, 10);
    *repeats = 1;
    if (strncmp(end, "(x", strlen("(x")) == 0) {
        *repeats = strtol(end + strlen("(x"), &end, 10);
        if (*end != ')')
            return false;
        end++;
    }
    *text = end;
    return *slots >= 1 && *slots <= MOST_SLOTS && *repeats >= 1;
}

/* False unless the text has exactly one count for each host. */
static bool set_slots(struct roster *hosts, const char *text)
{
    int done = 0;
    do {
        long slots = 0;
        long repeats = 0;
        if (!take_counts(&text, &slots, &repeats) || repeats > hosts->host_count - done)
            return false;
        while (repeats-- > 0)
            hosts->hosts[done++]->slots = slots;
    } while (*text++ == ',');
    return text[-1] == '\0' && done == hosts->host_count;
}

static struct error *read_counts(struct roster *hosts, const char *variable, enum slot_kind slot_kind)
{
    const char *text = value_of(variable);
    if (!text || !set_slots(hosts, text))
        return error_new(MPI_ERR_ARG, "%s is '%.100s', which is not a count for each of the %d hosts %s",
                         allocation_variable(variable).name, text ? text : "", hosts->host_count,
                         roster_text(hosts).text);
    roster_restate(hosts, slot_kind);
    return NULL;
}

static struct error *read_slurm_slots(struct roster *hosts)
{
    if (has_asked_for_tasks() && is_set("SLURM_TASKS_PER_NODE")) {
        struct error *error = read_counts(hosts, "SLURM_TASKS_PER_NODE", SLOTS_ALLOTTED);
        /* In a step, such as a shell that srun started, the tasks are those of the step's hosts alone. */
        if (!error || !is_set("SLURM_STEP_ID"))
            return error;
        error_free(error);
    } else if (!is_set("SLURM_JOB_CPUS_PER_NODE")) {
        return NULL;
    }
    return read_counts(hosts, "SLURM_JOB_CPUS_PER_NODE", SLOTS_CPUS);
}

static struct error *read_slurm(struct roster *hosts)
{
    struct error *error = roster_add_list(hosts, value_of("SLURM_JOB_NODELIST"));
    if (!error && hosts->host_count == 0)
        error = error_new(MPI_ERR_ARG, "no host is named");
    return error ? error_within(error, "SLURM_JOB_NODELIST") : read_slurm_slots(hosts);
}

/* A host that is named once has one slot here, and not one for each core. */
static struct error *read_pbs(struct roster *hosts)
{
    struct error *error = hostfile_read(getenv("PBS_NODEFILE"), hosts);
    hosts->slot_kind = SLOTS_ALLOTTED;
    return error_within(error, "PBS_NODEFILE");
}

struct error *allocation_read(struct allocation *allocation)
{
    *allocation = (struct allocation){0};
    if (is_set("SLURM_JOB_ID") && is_set("SLURM_JOB_NODELIST")) {
        allocation->scheduler = SCHEDULER_SLURM;
        return read_slurm(&allocation->hosts);
    }
    if (is_set("PBS_NODEFILE")) {
        allocation->scheduler = SCHEDULER_PBS;
        return read_pbs(&allocation->hosts);
    }
    return NULL;
}
