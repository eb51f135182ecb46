/* assassin SCOREBOARD VICTIM STAGE CALL FUSE SIGNAL COMMAND... - runs `keel`, and kills one process of it.
 *
 * VICTIM  `command`, its `agent`, the number of a rank that this agent starts, or `nobody`
 * CALL    it strikes before this system call of the victim's main thread, counted from 1 within STAGE, or
 *         within all stages if STAGE is -1. With 0, it strikes on a rank's cue
 * FUSE    nanoseconds for which the victim runs on after that moment
 *
 * It adopts orphans, and ends only when all processes below it have. Until then it locks the scoreboard.
 */
#include <errno.h>
#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <threads.h>
#include <unistd.h>

#include "kills/scoreboard.h"

enum { ALL_STAGES = -1, SYSTEM_CALL_STOP = SIGTRAP | 0x80, STATUS_SIGNAL_BASE = 128 };

/* Ranks count on from AGENT + 1. */
enum { NOBODY = -3, COMMAND = -2, AGENT = -1 };

static struct {
    int victim, stage, call, signal;
    long fuse;
} order;

static struct scoreboard *board;
static pid_t command, agent, victim;
static atomic_int victim_handle = -1; /* unlike its number, it never names another process */
static atomic_bool has_fired;

static enum stage current_stage(void)
{
    if (order.victim >= 0)
        return board->stages[order.victim];
    int furthest = STAGE_UNBORN;
    for (int rank = 0; rank < SCOREBOARD_RANKS; rank++) {
        int stage = board->stages[rank];
        furthest = stage > furthest ? stage : furthest;
    }
    return furthest;
}

static void strike(void)
{
    board->struck_stage = current_stage();
    has_fired = true;
    syscall(SYS_pidfd_send_signal, victim_handle, order.signal, NULL, 0);
}

static int burn_fuse(void *unused)
{
    (void)unused;
    prctl(PR_SET_TIMERSLACK, 1);
    TEMP_FAILURE_RETRY(sem_wait(&board->cue));
    thrd_sleep(&(struct timespec){.tv_nsec = order.fuse}, NULL);
    strike();
    return 0;
}

/* A waiting process makes any number of these, and dying before one is like dying before the next call. */
static bool is_idling(unsigned long long call)
{
#ifdef SYS_epoll_wait
    if (call == SYS_epoll_wait || call == SYS_poll)
        return true;
#endif
    return call == SYS_sched_yield || call == SYS_epoll_pwait || call == SYS_ppoll;
}

/* True if the moment has come. */
static bool count_call(void)
{
    static int counted;
    struct __ptrace_syscall_info call = {0};
    ptrace(PTRACE_GET_SYSCALL_INFO, victim, sizeof call, &call);
    if (call.op != PTRACE_SYSCALL_INFO_ENTRY || is_idling(call.entry.nr))
        return false;
    int stage = current_stage();
    board->calls[stage]++;
    return (order.stage == ALL_STAGES || order.stage == stage) && ++counted == order.call;
}

static void resume_victim(bool is_at_call, long signal)
{
    static bool is_due;
    if (is_at_call && count_call()) {
        is_due = true;
        if (order.fuse == 0)
            strike();
        else
            sem_post(&board->cue);
    }
    ptrace(is_due || order.call == 0 ? PTRACE_CONT : PTRACE_SYSCALL, victim, NULL, signal);
}

/* The command forks its agent before any other child, and that starts its ranks in order, by vfork. */
static void meet_newcomer(pid_t pid)
{
    static int next = COMMAND;
    int role = next++;
    if (role == order.victim) {
        victim = pid;
        victim_handle = (int)syscall(SYS_pidfd_open, pid, 0);
        ptrace(PTRACE_SETOPTIONS, pid, NULL, PTRACE_O_TRACESYSGOOD);
    } else if (role == COMMAND) {
        ptrace(PTRACE_SETOPTIONS, pid, NULL, PTRACE_O_TRACEFORK);
    } else if (role == AGENT) {
        agent = pid;
        ptrace(PTRACE_SETOPTIONS, pid, NULL, PTRACE_O_TRACEVFORK);
    }
}

static void on_stop(pid_t pid, int wait_status)
{
    int event = wait_status >> 16;
    bool is_at_call = WSTOPSIG(wait_status) == SYSTEM_CALL_STOP;
    long signal = event || is_at_call ? 0 : WSTOPSIG(wait_status);
    if (!victim && event == PTRACE_EVENT_STOP)
        meet_newcomer(pid);
    bool leads_to_victim = !victim && (pid == agent || (pid == command && event != PTRACE_EVENT_FORK));
    if (pid == victim)
        resume_victim(is_at_call, signal);
    else
        ptrace(leads_to_victim ? PTRACE_CONT : PTRACE_DETACH, pid, NULL, signal);
}

static int status_of(int wait_status)
{
    return WIFEXITED(wait_status) ? WEXITSTATUS(wait_status) : STATUS_SIGNAL_BASE + WTERMSIG(wait_status);
}

/* A signal can come too late. One that was caught shows in the status. */
static bool has_felt_it(int wait_status)
{
    return status_of(wait_status) == STATUS_SIGNAL_BASE + order.signal;
}

/* Returns what waitpid() does. */
static pid_t attend(int options, int *wait_status)
{
    pid_t pid = waitpid(-1, wait_status, options | __WALL);
    if (pid > 0 && WIFSTOPPED(*wait_status))
        on_stop(pid, *wait_status);
    else if (pid > 0 && pid == victim)
        board->has_struck = has_fired && has_felt_it(*wait_status);
    return pid;
}

static void start_command(char **words)
{
    int gate[2];
    if (pipe2(gate, O_CLOEXEC) != 0 || (command = fork()) < 0)
        err(2, "cannot start %s", words[0]);
    if (command == 0) {
        close(gate[1]);
        if (read(gate[0], &(char){0}, 1) == 0)
            execvp(words[0], words);
        err(2, "cannot run %s", words[0]);
    }
    if (order.victim != NOBODY &&
        (ptrace(PTRACE_SEIZE, command, NULL, 0) != 0 || ptrace(PTRACE_INTERRUPT, command, NULL, 0) != 0))
        err(2, "cannot trace %s", words[0]);
    close(gate[1]);
    /* Whoever reads the command's output must see it end when the command does. */
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        close(fd);
}

static int number_of(const char *word)
{
    return (int)strtol(word, NULL, 10);
}

static int victim_of(const char *word)
{
    if (strcmp(word, "nobody") == 0)
        return NOBODY;
    if (strcmp(word, "command") == 0)
        return COMMAND;
    return strcmp(word, "agent") == 0 ? AGENT : number_of(word);
}

static void await_cue(void)
{
    thrd_t thread;
    sem_init(&board->cue, true, 0);
    if (order.fuse > 0 && thrd_create(&thread, burn_fuse, NULL) != thrd_success)
        errx(2, "cannot start a thread");
}

int main(int argc, char **argv)
{
    if (argc < 8)
        errx(2, "usage: assassin SCOREBOARD VICTIM STAGE CALL FUSE SIGNAL COMMAND...");
    int file = -1;
    board = scoreboard_map(argv[1], &file);
    flock(file, LOCK_SH);
    order.victim = victim_of(argv[2]);
    order.stage = number_of(argv[3]);
    order.call = number_of(argv[4]);
    order.fuse = number_of(argv[5]);
    order.signal = number_of(argv[6]);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    await_cue();
    start_command(argv + 7);

    int ending = 0, other = 0;
    while (attend(0, &ending) != command || WIFSTOPPED(ending))
        continue;
    pid_t next = 0;
    while ((next = attend(WNOHANG, &other)) > 0)
        continue;
    board->has_stragglers = next == 0;
    while (attend(0, &other) > 0)
        continue;
    return status_of(ending);
}
