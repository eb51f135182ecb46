#include "launch/agent/crew.h"

#include <search.h>
#include <string.h>
#include <sys/signalfd.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "launch/agent/coroner.h"
#include "launch/agent/deathwatch.h"
#include "launch/agent/node.h"
#include "launch/agent/pmi.h"
#include "launch/agent/starter.h"
#include "launch/descendants.h"
#include "launch/loop.h"

enum {
    STARTS_PER_TURN = 8,
    LAST_WORDS_MILLISECONDS = 200, /* one rank often explains the failure that another has just met */
    CLEAN_UP_MILLISECONDS = 300,
    WRAPPER_MILLISECONDS = 300, /* for a wrapper to exit with its program's status */
};

static struct {
    int started, running, stopped;
    void *by_pid; /* a search tree of the running ranks */
    bool is_starting;
    enum ending ending;
    int next_signal; /* of the ending */
    struct event *start_timer, *end_timer;
    void (*on_all_ended)(void);
} crew;

static int compare_pids(const void *a, const void *b)
{
    return ((const struct local_rank *)a)->pid - ((const struct local_rank *)b)->pid;
}

static void check_all_ended(void)
{
    if (crew.is_starting || crew.running > 0 || !crew.on_all_ended)
        return;
    void (*on_all_ended)(void) = crew.on_all_ended;
    crew.on_all_ended = NULL;
    on_all_ended();
}

static void start_next(void)
{
    struct local_rank *rank = &this_node.ranks[crew.started];
    struct error *error = starter_start(rank);
    if (error) {
        bool is_missing = strcmp(error->cause, "executable-not-found") == 0;
        node_report_launch_error(rank->number, is_missing ? STATUS_CANNOT_RUN : 1, error);
        crew.is_starting = false;
        return;
    }
    if (!tsearch(rank, &crew.by_pid, compare_pids))
        error_die(error_os(MPI_ERR_NO_MEM, ENOMEM, "cannot keep track of rank %d", rank->number));
    crew.running++;
    crew.is_starting = ++crew.started < this_node.rank_count;
}

static void start_some(int fd, short what, void *context)
{
    for (int i = 0; i < STARTS_PER_TURN && crew.is_starting; i++)
        start_next();
    if (crew.is_starting) {
        loop_after(crew.start_timer, 0);
        return;
    }
    deathwatch_stay_alert();
    board_release(this_node.board);
    check_all_ended();
}

static void report_end(struct local_rank *rank, const struct failure *failure)
{
    if (!deathwatch_report(rank, failure))
        node_report_failure(failure);
}

/* With status 0 and outside MPI. After a session, no exit handler has run, or a wrapper hides a failure. */
static void judge_quiet_exit(struct local_rank *rank, bool is_wrapped)
{
    if (rank->mpi_pid == 0) {
        node_report_conduct(rank, CONDUCT_LEFT_WITHOUT_MPI);
    } else if (rank->slot->owes_nothing) {
        atomic_store(&rank->slot->state, RANK_FINALIZED);
    } else {
        struct failure failure = failure_of_unseen_exit(rank->number, is_wrapped);
        report_end(rank, &failure);
    }
}

static void judge_exit(struct local_rank *rank, pid_t pid, int wait_status)
{
    pmi_hear_out(rank);
    node_report_posted_failure();
    if (rank->was_stopped)
        return;
    enum rank_state state = atomic_load(&rank->slot->state);
    struct failure failure;
    if (failure_of_exit(rank->number, wait_status, state, &failure))
        report_end(rank, &failure);
    else if (state == RANK_STARTED)
        judge_quiet_exit(rank, rank->mpi_pid != pid);
}

/* False if no such child has ended. */
static bool reap(pid_t which)
{
    siginfo_t end = {0};
    if (waitid(which > 0 ? P_PID : P_ALL, which, &end, WEXITED | WNOHANG | WNOWAIT) != 0 || end.si_pid == 0)
        return false;
    struct local_rank **found = tfind(&(struct local_rank){.pid = end.si_pid}, &crew.by_pid, compare_pids);
    if (found)
        deathwatch_note_end(*found, &end);
    int wait_status = 0;
    waitpid(end.si_pid, &wait_status, 0);
    if (!found)
        return true; /* an orphan */
    struct local_rank *rank = *found;
    tdelete(rank, &crew.by_pid, compare_pids);
    rank->pid = 0;
    rank->has_exited = true;
    crew.running--;
    judge_exit(rank, end.si_pid, wait_status);
    return true;
}

static void on_child_signal(int fd, short what, void *context)
{
    /* Signals merge, but the one that is kept names the child that ended first. */
    struct signalfd_siginfo first;
    if (read(fd, &first, sizeof first) == sizeof first && first.ssi_pid > 0)
        reap((pid_t)first.ssi_pid);
    while (reap(-1))
        continue;
    check_all_ended();
}

/* A rank may have moved to another group. Until it is reaped, its number names nothing else. */
static void signal_rank(const struct local_rank *rank, int signal)
{
    if (getpgid(rank->pid) != rank->pid)
        kill(rank->pid, signal);
    kill(-rank->pid, signal);
}

void crew_signal(int signal)
{
    for (int i = 0; i < crew.started; i++) {
        if (this_node.ranks[i].pid != 0)
            signal_rank(&this_node.ranks[i], signal);
    }
}

static void stop_ranks(int fd, short what, void *context)
{
    crew.is_starting = false;
    if (crew.ending != ENDING_AT_ONCE && coroner_is_busy()) { /* that rank may have been the first to fail */
        loop_after(crew.end_timer, LAST_WORDS_MILLISECONDS * MILLISECOND);
        return;
    }
    for (int i = 0; i < crew.started; i++) {
        struct local_rank *rank = &this_node.ranks[i];
        bool is_spared =
            crew.ending == ENDING_UNFINALIZED && atomic_load(&rank->slot->state) == RANK_FINALIZED;
        if (rank->pid == 0 || is_spared)
            continue;
        crew.stopped += !rank->was_stopped && !rank->has_failed;
        rank->was_stopped = true;
        signal_rank(rank, crew.next_signal);
    }
    if (crew.next_signal != SIGKILL)
        loop_after(crew.end_timer, CLEAN_UP_MILLISECONDS * MILLISECOND);
    crew.next_signal = SIGKILL;
    check_all_ended();
}

void crew_end(enum ending ending)
{
    if (ending <= crew.ending || !crew.end_timer)
        return;
    crew.ending = ending;
    crew.next_signal = ending == ENDING_AT_ONCE ? SIGKILL : SIGTERM;
    if (ending == ENDING_AT_ONCE)
        stop_ranks(-1, 0, NULL);
    else
        loop_after(crew.end_timer, LAST_WORDS_MILLISECONDS * MILLISECOND);
}

static bool has_vanished(const struct local_rank *rank)
{
    bool is_wrapped = rank->pid != 0 && rank->mpi_pid != 0 && rank->mpi_pid != rank->pid;
    return is_wrapped && !rank->was_stopped && descendants_has_ended(rank->mpi_pid) &&
           atomic_load(&rank->slot->state) == RANK_INITIALIZED;
}

void crew_check_wrapped(void)
{
    for (int i = 0; i < crew.started; i++) {
        struct local_rank *rank = &this_node.ranks[i];
        if (!has_vanished(rank))
            continue;
        if (rank->vanished_at == 0)
            rank->vanished_at = clock_now();
        if (clock_now() - rank->vanished_at >= WRAPPER_MILLISECONDS * MILLISECOND) {
            struct failure failure = failure_of_vanishing(rank->number);
            report_end(rank, &failure);
        }
    }
}

int crew_stopped_count(void)
{
    return crew.stopped;
}

void crew_start(void (*on_all_ended)(void))
{
    sigset_t children;
    sigemptyset(&children);
    sigaddset(&children, SIGCHLD);
    loop_watch_signals(&children, on_child_signal);
    crew.on_all_ended = on_all_ended;
    crew.start_timer = loop_timer(start_some, NULL);
    crew.end_timer = loop_timer(stop_ranks, NULL);
    crew.is_starting = true;
    atomic_store(&this_node.board->is_held, this_node.board->is_crowded);
    start_some(-1, 0, NULL);
}
