#include "cli/refusals.h"

#include <string.h>

#include "base/compiler.h"

struct refusal {
    const char *words; /* separated by spaces */
    const char *reason;
    const char *cure;
};

static const char NO_MAPS[] = "Keel takes no map of ranks to processors";
static const char INSTEAD_OF_MAPS[] =
    "--cpu-set 0,2,4 --bind-to hwthread gives a node's ranks those processors, in the machine's order; for "
    "another order, use --bind-to none and a script that runs taskset by $MPI_LOCALRANKID";

static const struct refusal flag_refusals[] = {
    {"o output e error output-filename outfile-pattern errfile-pattern outfile errfile "
     "merge-stderr-to-stdout",
     "Keel writes to its own standard output and error only",
     "end the command with > job.out 2>&1, or for a file per rank run: sh -c 'exec ./program > out.$PMI_RANK "
     "2>&1'"},
    {"prepend-pattern timestamp-output prepend-timestamp", "lines are labelled with their rank only",
     "use -l for ranks, and for times pipe the output through a filter such as ts"},
    {"rankfile rf", NO_MAPS, INSTEAD_OF_MAPS},
    {"membind mem-bind", "Keel sets no policy for memory", "put numactl and its flags before the program"},
    {"d", "launchers disagree on its meaning",
     "write --depth N for the cores of a rank; give a job's dependencies to sbatch"},
    {"cc", "it is aprun's", "use --bind-to core or --bind-to none, with --depth N for the cores of a rank"},
    {"ntasks-per-core", "Keel counts cores or hardware threads",
     "one rank per core is the default; --use-hwthread-cpus gives one per hardware thread"},
    {"multi-prog", "Keel does not read srun's file of programs",
     "write -n 4 ./model : -n 2 ./server, or such lines in a file for --app"},
    {"A account p partition qos C constraint reservation jobid",
     "Keel runs inside an allocation and makes none",
     "give the flag to salloc or sbatch, and run Keel in there"},
    {"G gpus gpus-per-node gpus-per-task gpus-per-proc gpu-bind gres", "Keel assigns no GPUs",
     "ask salloc or sbatch for them, and let a script pick a rank's by $MPI_LOCALRANKID; GPU buffers in MPI "
     "calls need --own-mpi"},
    {"gdb xterm pty enable-x", "ranks have no terminal or window",
     "run: gdb -batch -ex run -ex bt --args ./program; `keel status` shows where a running job waits"},
    {"gtool gtoolfile aps mps", "Keel starts no tools itself",
     "put the tool before the program, for some ranks only as in: -n 1 valgrind ./program : -n 3 ./program"},
    {"nolocal skip-launch-node", "Keel uses every host that it is given", "add --exclude localhost"},
    {"hosts-group", "it is Intel MPI's", "--hosts takes ranges such as 'nid[0001-0004]'"},
    {"bcast preload-binary", "Keel copies no files",
     "keep the program on a shared file system, or copy it first with sbcast"},
    {"nameserver", "Keel has no name server",
     "published names are files in KEEL_STATE_DIR; set it to a folder that the jobs share"},
};

static const struct refusal placement_refusals[] = {
    {"map_cpu mask_cpu map_ldom mask_ldom list mask user rankfile pe-list", NO_MAPS, INSTEAD_OF_MAPS},
};

/* `word` ends at an equals sign, as in pe-list=0,1. */
static bool is_listed(const char *word, const char *words)
{
    size_t length = strcspn(word, "=");
    for (; *words; words += strspn(words, " ")) {
        size_t listed_length = strcspn(words, " ");
        if (listed_length == length && strncmp(words, word, length) == 0)
            return true;
        words += listed_length;
    }
    return false;
}

static const struct refusal *find(const char *word, const struct refusal *refusals, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (is_listed(word, refusals[i].words))
            return &refusals[i];
    }
    return NULL;
}

struct error *refusal_of_flag(const char *name, const char *bare)
{
    const struct refusal *refusal = find(bare, flag_refusals, COUNT_OF(flag_refusals));
    if (!refusal)
        return NULL;
    struct error *error = error_new(MPI_ERR_ARG, "%s is not supported: %s", name, refusal->reason);
    return error_cure(error, "%s", refusal->cure);
}

struct error *refusal_of_placement(const char *flag_name, const char *word)
{
    const struct refusal *refusal = find(word, placement_refusals, COUNT_OF(placement_refusals));
    if (!refusal)
        return NULL;
    struct error *error =
        error_new(MPI_ERR_ARG, "%s %.100s is not supported: %s", flag_name, word, refusal->reason);
    return error_cure(error, "%s", refusal->cure);
}
