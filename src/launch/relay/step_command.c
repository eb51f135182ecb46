#include "launch/relay/step_command.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/compiler.h"
#include "base/error.h"
#include "launch/format.h"
#include "launch/tree.h"

/* srun reads these as flags, also with _HET_GROUP_0 after the name. They describe the user's tasks, and would
 * give a relay part of its node only, or redirect its announcement. Before 22.05, a step that states its
 * memory also keeps the next one waiting. */
static const char *const srun_variables[] = {
    "SLURM_NTASKS*",       "SLURM_NPROCS*",        "SLURM_CPUS_PER_*",
    "SRUN_CPUS_PER_TASK*", "SLURM_TRES_PER_TASK*", "SLURM_GPUS_PER_TASK*",
    "SLURM_MEM_PER_*",     "SLURM_*_BIND*",        "SLURM_EXACT*",
    "SLURM_EXCLUSIVE*",    "SLURM_DIST*",          "SLURM_HOSTFILE=*",
    "SLURM_STD*MODE*",     "SRUN_INPUT*",          "SRUN_OUTPUT*",
    "SRUN_ERROR*",         "SLURM_BCAST*",         "SLURM_EXTERNAL_LAUNCHER*",
};

/* The same for PALS, where a list of hosts in the environment even outweighs a file on the command line. */
static const char *const pals_variables[] = {
    "PALS_HOSTLIST=*", "PALS_SOFT=*", "PALS_DEPTH=*", "PALS_MEM_BIND=*", "PALS_ENVLIST=*", "PALS_ENVALL=*",
};

/* srun gives a whole step up for one request that went unanswered, as can happen in a short partition. */
static const char srun_lost_message[] =
    "srun: error: *@(Zero Bytes were transmitted|Socket timed out|Communication connection failure|"
    "Message send failure|Message receive failure|Unable to contact slurm controller|could not connect IO|"
    "Connection reset by peer|Connection timed out|No route to host)*";

/* An ordinary step gets only one task's GPUs of a job that asked for them by the task. That of an "external
 * launcher" gets all, but ignores --no-kill. Slurm before 23.11 would refuse the flag, and passes over the
 * variable. */
static struct words environment_for_srun(bool survives)
{
    struct words environment = words_from_vector(environ);
    words_drop_matching(&environment, srun_variables, COUNT_OF(srun_variables));
    if (!survives)
        words_set(&environment, "SLURM_EXTERNAL_LAUNCHER", "1");
    return environment;
}

static struct step_command for_srun(const struct plan *plan, const char *count, const char *host_file,
                                    const char *subcommand)
{
    const char *words[] = {plan->start_program ? plan->start_program : "srun",
                           "--nodes",
                           count,
                           "--ntasks",
                           count,
                           "--ntasks-per-node=1",
                           "--nodelist",
                           host_file,
                           "--whole",
                           "--overlap",
                           "--no-kill",
                           "--kill-on-bad-exit=0",
                           "--wait=0",
                           "--mpi=none",
                           "--cpu-bind=none",
                           "--export=ALL",
                           "--input=none",
                           "--chdir=/",
                           tree_program(),
                           subcommand,
                           "SLURMD_NODENAME",
                           NULL};
    return (struct step_command){.arguments = words_from_vector((char **)words),
                                 .environment = environment_for_srun(plan->survives),
                                 .identifies_by_name = true,
                                 .lost_task = "srun: error: @(*: task*: *|Node failure on *)",
                                 .lost_message = srun_lost_message};
}

static struct step_command for_pals(const char *const *words)
{
    struct words environment = words_from_vector(environ);
    words_drop_matching(&environment, pals_variables, COUNT_OF(pals_variables));
    return (struct step_command){.arguments = words_from_vector((char **)words),
                                 .environment = environment,
                                 .lost_task = "*: rank * @(exited with|died from) *"};
}

/* Left to itself PALS copies the program to the nodes, away from the libraries that it finds by its path. */
static struct step_command for_method(const struct plan *plan, const char *host_file, const char *subcommand)
{
    const char *program = plan->start_program;
    char count[16];
    snprintf(count, sizeof count, "%d", plan->host_count);
    if (plan->start_method == START_SRUN)
        return for_srun(plan, count, host_file, subcommand);
    if (plan->start_method == START_PALS)
        return for_pals((const char *[]){program ? program : "mpiexec", "-n", count, "--ppn", "1",
                                         "--hostfile", host_file, "--cpu-bind", "none", "--no-transfer",
                                         "--no-abort-on-failure", tree_program(), subcommand, "PALS_RANKID",
                                         NULL});
    struct step_command aprun =
        for_pals((const char *[]){program ? program : "aprun", "-n", count, "-N", "1", "--cc", "none", "-b",
                                  "--no-abort-on-failure", tree_program(), subcommand, "PALS_RANKID", NULL});
    words_set(&aprun.environment, "PBS_NODEFILE", host_file); /* its flags take hosts only by number */
    return aprun;
}

/* A long list would not fit in an argument, and a file in a folder could be left behind. Returns its path. */
static char *write_host_file(const struct plan *plan)
{
    /* srun joins the names with commas, in a buffer that has only 1024 bytes more than the lines had. */
    const char *ending = plan->start_method == START_SRUN ? "," : "";
    int fd = memfd_create("keel-hosts", MFD_CLOEXEC);
    for (int node = 0; node < plan->host_count; node++) {
        if (dprintf(fd, "%s%s\n", plan->hosts[node].name, ending) < 0)
            error_die(error_os(MPI_ERR_OTHER, errno, "cannot store the list of hosts"));
    }
    return format_string("/proc/%d/fd/%d", getpid(), fd);
}

struct step_command step_command_make(const struct plan *plan, const char *subcommand)
{
    char *host_file = write_host_file(plan);
    struct step_command command = for_method(plan, host_file, subcommand);
    free(host_file);
    return command;
}

struct keystore step_command_list_identities(const struct step_command *command, const struct plan *plan)
{
    struct keystore nodes = {0};
    for (int node = 0; node < plan->host_count; node++) {
        char position[16];
        snprintf(position, sizeof position, "%d", node);
        keystore_put(&nodes, command->identifies_by_name ? plan->hosts[node].name : position, &node,
                     sizeof node);
    }
    return nodes;
}
