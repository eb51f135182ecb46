#include "launch/heritage.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <sys/personality.h>
#include <sys/stat.h>

#include "base/memory.h"
#include "base/numbers.h"

static const struct host_variable {
    const char *pattern;
    bool travels; /* the caller's value serves on a host that has none */
} host_variables[] = {
    {"HOSTNAME=*", false},           {"XDG_RUNTIME_DIR=*", false},     {"SLINGSHOT_*", false},
    {"SLURMD_NODENAME=*", false},    {"SLURM_NODEID=*", false},        {"SLURM_TOPOLOGY_ADDR*", false},
    {"SLURM_CPUS_ON_NODE=*", false}, {"SLURM_GPUS_ON_NODE=*", false},  {"SLURM_JOB_GPUS=*", false},
    {"SLURM_STEP_GPUS=*", false},    {"PALS_NODEID=*", false},         {"TMPDIR=*", true},
    {"KRB5CCNAME=*", true},          {"CUDA_VISIBLE_DEVICES=*", true}, {"ROCR_VISIBLE_DEVICES=*", true},
    {"HIP_VISIBLE_DEVICES=*", true}, {"GPU_DEVICE_ORDINAL=*", true},   {"ZE_AFFINITY_MASK=*", true},
};

static const struct host_variable *find_host_variable(const char *entry)
{
    for (size_t i = 0; i < COUNT_OF(host_variables); i++) {
        if (fnmatch(host_variables[i].pattern, entry, 0) == 0)
            return &host_variables[i];
    }
    return NULL;
}

static struct words own_host_variables(void)
{
    struct words found = {0};
    for (char **entry = environ; *entry; entry++) {
        if (find_host_variable(*entry))
            words_append(&found, *entry);
    }
    return found;
}

static rlim_t soft_limit(int resource)
{
    struct rlimit limit = {0};
    getrlimit(resource, &limit);
    return limit.rlim_cur;
}

static int own_personality(void)
{
    const unsigned long only_ask = 0xffffffff;
    return (int)larger(personality(only_ask), 0);
}

void heritage_record(struct plan *plan)
{
    plan->caller = (struct caller){.mode_mask = umask(0),
                                   .stack_limit = soft_limit(RLIMIT_STACK),
                                   .core_limit = soft_limit(RLIMIT_CORE),
                                   .has_fixed_addresses = own_personality() & ADDR_NO_RANDOMIZE};
    umask(plan->caller.mode_mask);
    plan->callers_host_variables = own_host_variables();
}

static void approach_limit(int resource, rlim_t wanted)
{
    struct rlimit limit = {0};
    getrlimit(resource, &limit);
    limit.rlim_cur = wanted < limit.rlim_max ? wanted : limit.rlim_max;
    setrlimit(resource, &limit);
}

static void localise(const char *entry, const struct words *callers, struct words *environment)
{
    char *name = memory_string(entry);
    name[strcspn(name, "=")] = '\0';
    const char *planned = words_get(environment, name);
    const char *inherited = words_get(callers, name);
    const char *own = getenv(name);
    bool is_from_flag = planned && (!inherited || strcmp(planned, inherited) != 0);
    if (!is_from_flag && own)
        words_set(environment, name, own);
    else if (!is_from_flag && !find_host_variable(entry)->travels)
        words_unset(environment, name);
    free(name);
}

static void localise_all(const struct words *entries, struct plan *plan)
{
    for (const char *entry = words_next(entries, NULL); entry; entry = words_next(entries, entry)) {
        for (int i = 0; i < plan->program_count; i++)
            localise(entry, &plan->callers_host_variables, &plan->programs[i].environment);
    }
}

void heritage_claim(struct plan *plan)
{
    umask(plan->caller.mode_mask);
    approach_limit(RLIMIT_STACK, plan->caller.stack_limit);
    approach_limit(RLIMIT_CORE, plan->caller.core_limit);
    if (plan->caller.has_fixed_addresses)
        personality(own_personality() | ADDR_NO_RANDOMIZE);
    struct words own = own_host_variables();
    localise_all(&plan->callers_host_variables, plan);
    localise_all(&own, plan);
    words_clear(&own);
}
