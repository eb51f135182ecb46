#include "launch/launcher/step_command.h"

#include <errno.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/compiler.h"
#include "base/error.h"
#include "launch/format.h"
#include "launch/tree.h"

/* srun reads these as flags. They describe the user's tasks, and would give a relay part of its node only, or
 * redirect its announcement. */
static const char *const srun_variables[] = {
    "SLURM_NTASKS*",         "SLURM_NPROCS=*",   "S*_CPUS_PER_TASK=*", "SLURM_TRES_PER_TASK=*",
    "SLURM_GPUS_PER_TASK=*", "SLURM_*_BIND*",    "SLURM_EXACT=*",      "SLURM_EXCLUSIVE=*",
    "SLURM_DIST*",           "SLURM_HOSTFILE=*", "SLURM_STD*MODE=*",   "SRUN_INPUT=*",
    "SRUN_OUTPUT=*",         "SRUN_ERROR=*",     "SLURM_BCAST=*",      "SLURM_WAIT=*",
};

static bool steers_srun(const char *entry)
{
    for (size_t i = 0; i < COUNT_OF(srun_variables); i++) {
        if (fnmatch(srun_variables[i], entry, 0) == 0)
            return true;
    }
    return false;
}

static struct words environment_for_srun(void)
{
    struct words kept = {0};
    for (char **entry = environ; *entry; entry++) {
        if (!steers_srun(*entry))
            words_append(&kept, *entry);
    }
    return kept;
}

static struct step_command for_srun(const char *program, const char *count, const char *host_file,
                                    const char *subcommand)
{
    const char *words[] = {program ? program : "srun",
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
                                 .environment = environment_for_srun(),
                                 .identifies_by_name = true,
                                 .lost_task = "srun: error: *: task*: *"};
}

static struct step_command for_pals(const char *const *words)
{
    return (struct step_command){.arguments = words_from_vector((char **)words),
                                 .environment = words_from_vector(environ),
                                 .lost_task = "*: rank * @(exited with|died from) *"};
}

/* Left to itself PALS copies the program to the nodes, away from the libraries that it finds by its path. */
static struct step_command for_method(const struct plan *plan, const char *host_file, const char *subcommand)
{
    const char *program = plan->start_program;
    char count[16];
    snprintf(count, sizeof count, "%d", plan->host_count);
    if (plan->start_method == START_SRUN)
        return for_srun(program, count, host_file, subcommand);
    if (plan->start_method == START_PALS)
        return for_pals((const char *[]){program ? program : "mpiexec", "-n", count, "--ppn", "1",
                                         "--hostfile", host_file, "--cpu-bind", "none", "--no-transfer",
                                         "--no-abort-on-failure", tree_program(), subcommand, "PALS_RANKID",
                                         NULL});
    return for_pals((const char *[]){program ? program : "aprun", "-n", count, "-N", "1", "-l", host_file,
                                     "--cc", "none", "-b", tree_program(), subcommand, "PALS_RANKID", NULL});
}

/* A long list would not fit in an argument, and a file in a folder could be left behind. Returns its path. */
static char *write_host_file(const struct plan *plan)
{
    int fd = memfd_create("keel-hosts", MFD_CLOEXEC);
    for (int node = 0; node < plan->host_count; node++) {
        if (dprintf(fd, "%s\n", plan->hosts[node].name) < 0)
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
