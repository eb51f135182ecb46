#include "launch/agent/starter.h"

#include <errno.h>
#include <fcntl.h>
#include <hwloc/glibc-sched.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "audit/audit.h"
#include "base/memory.h"
#include "launch/agent/feeder.h"
#include "launch/agent/gather.h"
#include "launch/agent/joins.h"
#include "launch/agent/pmi.h"
#include "launch/agent/spawn.h"
#include "launch/placement.h"

/* Beside those kept for each rank: the node map, a fence's gate, rank 0's input, and the far ends
 * of a rank being started. */
enum { SPARE_DESCRIPTORS = JOINS_AT_ONCE + 10 };

/* The variables that differ between the ranks of a program. */
enum { OWN_KEEL_RANK, OWN_PMI_RANK, OWN_LOCAL_RANK, OWN_THREADS, OWN_COUNT };

/* A program's vectors, made once for all its ranks. */
struct command {
    char **arguments, **environment;
    char own[OWN_COUNT][48];
};

static const struct machine *machine;
static struct placement placement;
static struct command *commands;
static bool serves_pmi;

static struct error *check_descriptors(void)
{
    int64_t available = 0;
    int64_t limit = 0;
    struct error *error = spawn_prepare(&available, &limit);
    if (error)
        return error;
    const struct plan *plan = &this_node.plan;
    int64_t per_rank = plan->survives ? 3 : 2; /* its output, and a watch on a wrapper's program */
    int64_t needed = per_rank * this_node.rank_count + SPARE_DESCRIPTORS;
    serves_pmi = plan->needs_pmi || needed + this_node.rank_count <= available;
    if (serves_pmi)
        needed += this_node.rank_count;
    if (needed <= available)
        return NULL;
    long long total = limit - available + needed;
    error = error_new(MPI_ERR_SPAWN, "%d ranks on %s need %lld open files, and the hard limit is %lld",
                      this_node.rank_count, this_node.name, total, (long long)limit);
    return error_cure(error_cause(error, "too-many-open-files"),
                      "fewer ranks, or have `ulimit -Hn` raised to %lld (limits.conf, or a container's "
                      "--ulimit nofile)",
                      total);
}

static void set_number(struct words *environment, const char *name, int number)
{
    char text[16];
    snprintf(text, sizeof text, "%d", number);
    words_set(environment, name, text);
}

static void prepare_command(struct command *command, struct program *program, const char *socket_name)
{
    const struct plan *plan = &this_node.plan;
    struct words *environment = &program->environment;
    words_set(environment, JOIN_SOCKET_VARIABLE, socket_name);
    words_set(environment, JOIN_KEY_VARIABLE, plan->key);
    set_number(environment, "PMI_SIZE", plan->size);
    set_number(environment, "MPI_LOCALNRANKS", this_node.rank_count);
    if (serves_pmi)
        set_number(environment, "PMI_FD", spawn_pmi_fd());

    command->arguments = words_vector(&program->arguments, 0);
    command->environment = words_vector(environment, OWN_COUNT);
    char **own = command->environment + words_count(environment);
    for (int i = 0; i < OWN_COUNT; i++)
        own[i] = command->own[i];
    if (words_get(environment, "OMP_NUM_THREADS"))
        own[OWN_THREADS] = NULL;
}

static struct error *check_program(const struct program *program)
{
    if (access(program->directory, X_OK) != 0)
        return error_cure(error_os(MPI_ERR_SPAWN, errno, "cannot enter %.400s on %.200s", program->directory,
                                   this_node.name),
                          "work in a directory that every host has, or name one with --wdir");
    if (access(program->path, X_OK) == 0)
        return NULL;
    int code = errno == ENOENT ? MPI_ERR_NO_SUCH_FILE : MPI_ERR_ACCESS;
    struct error *error = error_os(code, errno, "cannot run %.400s on %.200s", program->path, this_node.name);
    return error_cure(error_cause(error, "executable-not-found"),
                      "put the program on a file system that every host has");
}

/* A program's ranks are consecutive, and the node's are in order. */
static struct error *check_programs(int *failed_rank)
{
    struct error *error = NULL;
    for (int i = 0; i < this_node.rank_count && !error; i++) {
        int appnum = this_node.ranks[i].appnum;
        if (i == 0 || appnum != this_node.ranks[i - 1].appnum)
            error = check_program(&this_node.plan.programs[appnum]);
        if (error)
            *failed_rank = this_node.ranks[i].number;
    }
    return error;
}

struct error *starter_prepare(const char *socket_name, int *failed_rank)
{
    const struct plan *plan = &this_node.plan;
    struct error *error = check_descriptors();
    if (!error)
        error = check_programs(failed_rank);
    if (error)
        return error;
    commands = memory_zeroed(plan->program_count, sizeof *commands);
    for (int i = 0; i < plan->program_count; i++)
        prepare_command(&commands[i], &plan->programs[i], socket_name);
    return NULL;
}

void starter_place(const struct machine *own_machine, int other_ranks)
{
    machine = own_machine;
    placement = placement_make(machine, &this_node.plan, this_node.number, other_ranks);
    this_node.board->is_crowded = placement.is_crowded;
}

static void personalise(struct command *command, int rank, int position)
{
    size_t room = sizeof command->own[0];
    snprintf(command->own[OWN_KEEL_RANK], room, JOIN_RANK_VARIABLE "=%d", rank);
    snprintf(command->own[OWN_PMI_RANK], room, "PMI_RANK=%d", rank);
    snprintf(command->own[OWN_LOCAL_RANK], room, "MPI_LOCALRANKID=%d", position);
    snprintf(command->own[OWN_THREADS], room, "OMP_NUM_THREADS=%d", placement.seats[position].threads);
}

/* Opens each stream, hands the near end to its module, and leaves the rank's end in `fds`. */
static bool open_streams(struct local_rank *rank, int fds[SPAWN_DESCRIPTORS])
{
    int ends[2];
    for (int stream = STDOUT_FILENO; stream <= STDERR_FILENO; stream++) {
        if (pipe2(ends, O_CLOEXEC) != 0)
            return false;
        gather_add(rank->number, stream, ends[0]);
        fds[stream] = ends[1];
    }
    fchmod(fds[SPAWN_OUTPUT], AUDIT_PIPE_MARK | S_IRUSR | S_IWUSR);
    if (rank->number == 0 && this_node.plan.has_input) {
        if (pipe2(ends, O_CLOEXEC) != 0)
            return false;
        feeder_open(ends[1]);
        fds[SPAWN_INPUT] = ends[0];
    }
    if (serves_pmi) {
        if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
            return false;
        pmi_serve(rank, ends[0]);
        fds[SPAWN_PMI] = ends[1];
    }
    return true;
}

static cpu_set_t *affinity_of(const struct seat *seat, size_t *bytes)
{
    if (!seat->cpus || !machine->is_real)
        return NULL;
    *bytes = CPU_ALLOC_SIZE(hwloc_bitmap_last(seat->cpus) + 1);
    cpu_set_t *cpus = memory_alloc(*bytes);
    hwloc_cpuset_to_glibc_sched_affinity(machine->topology, seat->cpus, cpus, *bytes);
    return cpus;
}

struct error *starter_start(struct local_rank *rank)
{
    int position = (int)(rank - this_node.ranks);
    const struct program *program = &this_node.plan.programs[rank->appnum];
    struct command *command = &commands[rank->appnum];
    personalise(command, rank->number, position);
    struct spawn spawn = {.path = program->path,
                          .directory = program->directory,
                          .arguments = command->arguments,
                          .environment = command->environment,
                          .fds = {-1, -1, -1, -1}};
    cpu_set_t *cpus = affinity_of(&placement.seats[position], &spawn.cpus_bytes);
    spawn.cpus = cpus;

    pid_t pid = 0;
    struct error *error = NULL;
    if (open_streams(rank, spawn.fds))
        error = spawn_process(&spawn, &pid);
    else
        error = error_os(MPI_ERR_SPAWN, errno, "cannot open the streams of rank %d", rank->number);
    rank->pid = error ? 0 : pid;
    for (int i = 0; i < SPAWN_DESCRIPTORS; i++) {
        if (spawn.fds[i] >= 0)
            close(spawn.fds[i]);
    }
    free(cpus);
    return error;
}
