#include "launch/agent/spawn.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <linux/close_range.h>

#include "base/memory.h"
#include "base/numbers.h"
#include "base/shortage.h"
#include "launch/failure.h"

static struct rlimit inherited_limit;
static int null_fd;
static int slots[SPAWN_DESCRIPTORS];

enum step { STEP_NONE, STEP_DESCRIPTORS, STEP_DIRECTORY, STEP_BINDING, STEP_EXEC };

/* The child writes its outcome here; the agent sleeps until the child has called exec or ended. */
struct attempt {
    const struct spawn *spawn;
    pid_t agent;
    enum step failed_step;
    int reason;
};

static int survey_descriptors(int *count)
{
    int highest = STDERR_FILENO;
    DIR *descriptors = opendir("/proc/self/fd");
    if (!descriptors) {
        shortage_is_fatal(errno, "the list of open files");
        return highest;
    }
    for (struct dirent *entry = readdir(descriptors); entry; entry = readdir(descriptors)) {
        highest = (int)larger(highest, strtol(entry->d_name, NULL, 10));
        *count += entry->d_name[0] != '.';
    }
    closedir(descriptors);
    return highest;
}

struct error *spawn_prepare(int64_t *available, int64_t *limit)
{
    getrlimit(RLIMIT_NOFILE, &inherited_limit);
    struct rlimit raised = {inherited_limit.rlim_max, inherited_limit.rlim_max};
    *limit = (int64_t)(setrlimit(RLIMIT_NOFILE, &raised) == 0 ? raised : inherited_limit).rlim_cur;

    null_fd = open("/dev/null", O_RDONLY | O_CLOEXEC);
    if (null_fd < 0)
        return error_os(MPI_ERR_OTHER, errno, "cannot open /dev/null");
    int open_count = 0;
    int highest = survey_descriptors(&open_count);
    *available = *limit - open_count - SPAWN_DESCRIPTORS;
    if (*available > 0 && highest + SPAWN_DESCRIPTORS >= *limit)
        return error_cure(error_new(MPI_ERR_OTHER, "descriptor %d is open, and the limit of open files is %d",
                                    highest, (int)*limit),
                          "raise `ulimit -Hn`, or close that descriptor before starting the job");
    for (int i = 0; i < SPAWN_DESCRIPTORS; i++) {
        slots[i] = fcntl(null_fd, F_DUPFD_CLOEXEC, highest + 1);
        if (slots[i] < 0 && *available > 0)
            return error_os(MPI_ERR_OTHER, errno, "cannot reserve descriptors for the ranks' streams");
    }
    return NULL;
}

int spawn_pmi_fd(void)
{
    return slots[SPAWN_PMI];
}

static bool take_descriptors(const struct spawn *spawn)
{
    /* Before Linux 5.9 the whole table has to be copied. */
    if (syscall(SYS_close_range, slots[SPAWN_DESCRIPTORS - 1] + 1, ~0U, CLOSE_RANGE_UNSHARE) != 0 &&
        unshare(CLONE_FILES) != 0)
        return false;
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) {
        if (dup2(slots[fd], fd) < 0)
            return false;
    }
    return spawn->fds[SPAWN_PMI] < 0 || fcntl(slots[SPAWN_PMI], F_SETFD, 0) == 0;
}

static enum step become_program(const struct spawn *spawn)
{
    if (!take_descriptors(spawn))
        return STEP_DESCRIPTORS;
    if (chdir(spawn->directory) != 0)
        return STEP_DIRECTORY;
    if (spawn->cpus && sched_setaffinity(0, spawn->cpus_bytes, spawn->cpus) != 0)
        return STEP_BINDING;
    setrlimit(RLIMIT_NOFILE, &inherited_limit);
    setpgid(0, 0);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    execvpe(spawn->path, spawn->arguments, spawn->environment); /* also runs a script that has no #! line */
    return STEP_EXEC;
}

/* It runs in the agent's memory, so it must not allocate. The agent has no signal handlers that could. */
static int run_child(void *context)
{
    struct attempt *attempt = context;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() == attempt->agent) {
        attempt->failed_step = become_program(attempt->spawn);
        attempt->reason = errno;
    }
    return STATUS_CANNOT_RUN;
}

static struct error *explain_exec(const char *path, int reason)
{
    struct error *error = error_of_task(MPI_ERR_SPAWN, reason, "cannot run %.400s", path);
    if (reason == ENOENT && access(path, F_OK) == 0)
        error_cure(error, "the file is there but its interpreter is not: check its #! line, also for a "
                          "carriage return at the end (dos2unix removes those)");
    return reason == E2BIG ? error : error_cause(error, "executable-not-found");
}

static struct error *explain(const struct attempt *attempt)
{
    const struct spawn *spawn = attempt->spawn;
    switch (attempt->failed_step) {
    case STEP_NONE:
        return NULL;
    case STEP_DESCRIPTORS:
        return error_os(MPI_ERR_SPAWN, attempt->reason, "cannot give a rank its standard streams");
    case STEP_DIRECTORY:
        return error_os(MPI_ERR_SPAWN, attempt->reason, "cannot enter %.400s", spawn->directory);
    case STEP_BINDING:
        return error_cure(
            error_cause(error_os(MPI_ERR_SPAWN, attempt->reason, "cannot bind a rank to its cores"),
                        "cpu-binding-failed"),
            "--bind-to none");
    default:
        return explain_exec(spawn->path, attempt->reason);
    }
}

static pid_t clone_child(struct attempt *attempt)
{
    size_t argument_count = 0;
    while (attempt->spawn->arguments[argument_count])
        argument_count++;
    /* For a script without #!, execvpe() copies the argument pointers to the stack. */
    size_t stack_bytes = round_up(64 * KIB + argument_count * sizeof(char *), 16);
    char *stack = memory_alloc(stack_bytes);
    pid_t pid =
        clone(run_child, stack + stack_bytes, CLONE_VM | CLONE_VFORK | CLONE_FILES | SIGCHLD, attempt);
    if (pid < 0)
        attempt->reason = errno;
    free(stack);
    return pid;
}

struct error *spawn_process(const struct spawn *spawn, pid_t *pid)
{
    for (int i = 0; i < SPAWN_DESCRIPTORS; i++) {
        if (spawn->fds[i] >= 0)
            dup3(spawn->fds[i], slots[i], O_CLOEXEC);
    }
    struct attempt attempt = {.spawn = spawn, .agent = getpid()};
    *pid = clone_child(&attempt);
    for (int i = 0; i < SPAWN_DESCRIPTORS; i++) {
        if (spawn->fds[i] >= 0)
            dup3(null_fd, slots[i], O_CLOEXEC);
    }
    if (*pid < 0)
        return error_of_task(MPI_ERR_SPAWN, attempt.reason, "cannot start another process");
    if (attempt.failed_step != STEP_NONE)
        waitpid(*pid, NULL, 0);
    return explain(&attempt);
}
