#include "launch/agent/coroner.h"

#include <signal.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/clock.h"
#include "launch/loop.h"
#include "launch/trace/errand.h"
#include "launch/trace/tasks.h"

enum {
    TRACE_MILLISECONDS = 4000,
    HASTY_TRACE_MILLISECONDS = 250, /* survivors are waiting to hear of the death */
    DYING_MILLISECONDS = 2000,      /* for a core dump, or for a wrapper to end */
};

enum { RANK_END, OWN_END };

static struct {
    enum { INQUEST_NONE, INQUEST_TRACING, INQUEST_AWAITING_DEATH, INQUEST_NEEDLESS } stage;
    const struct local_rank *rank;
    int signal;
    int64_t heard_at;
    bool is_memory_faulty; /* known here, since the tracer may run out of time */
    bool is_wrapped;
    bool is_surely_rank; /* before MPI_Init, a program under a wrapper may be just one of its steps */
    struct backtrace backtrace;
    int line[2];         /* to the rank that is traced */
    int waiting_room[2]; /* nothing is asked on it, so the others wait until it is closed */
    struct event *timer;
} inquest;

static bool open_pair(int ends[2])
{
    return socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) == 0;
}

static void close_pair(const int ends[2])
{
    close(ends[RANK_END]);
    close(ends[OWN_END]);
}

static void release_others(int fd, short what, void *context)
{
    event_free(inquest.timer);
    close_pair(inquest.waiting_room);
    inquest.stage = INQUEST_NONE;
}

static void on_traced(struct evbuffer *output, void *context)
{
    while (evbuffer_get_length(output) >= sizeof inquest.backtrace)
        evbuffer_remove(output, &inquest.backtrace, sizeof inquest.backtrace);
    shutdown(inquest.line[OWN_END], SHUT_RDWR); /* a tracer that hangs in the kernel still has a copy */
    close_pair(inquest.line);
    inquest.stage = INQUEST_AWAITING_DEATH;
    inquest.timer = loop_timer(release_others, NULL);
    loop_after(inquest.timer, DYING_MILLISECONDS * MILLISECOND);
}

static int trace_milliseconds(void)
{
    return this_node.board->survives ? HASTY_TRACE_MILLISECONDS : TRACE_MILLISECONDS;
}

static bool open_inquest(const struct local_rank *rank, pid_t caller, const struct last_words *words)
{
    if (!open_pair(inquest.line))
        return false;
    if (!open_pair(inquest.waiting_room)) {
        close_pair(inquest.line);
        return false;
    }
    inquest.stage = INQUEST_TRACING;
    inquest.rank = rank;
    inquest.signal = words->signal;
    inquest.heard_at = clock_now();
    inquest.is_memory_faulty =
        words->signal == SIGBUS && (words->code == BUS_MCEERR_AR || words->code == BUS_MCEERR_AO);
    inquest.is_wrapped = caller != rank->pid;
    inquest.is_surely_rank = caller == rank->pid || caller == rank->mpi_pid;
    inquest.backtrace = (struct backtrace){0};
    struct dying_process dying = {.pid = caller, .words = *words};
    errand_start(&(struct errand){.task = TASK_BACKTRACE,
                                  .input = &dying,
                                  .input_bytes = sizeof dying,
                                  .line = inquest.line[OWN_END],
                                  .nanoseconds = trace_milliseconds() * MILLISECOND,
                                  .on_done = on_traced});
    return true;
}

struct hearing coroner_hear(struct local_rank *rank, pid_t caller, const struct last_words *words)
{
    struct hearing hearing = {.line = -1, .milliseconds = trace_milliseconds() + DYING_MILLISECONDS};
    bool is_started_by_rank = rank->mpi_pid != 0 && caller != rank->mpi_pid;
    if (caller == rank->mpi_pid && !rank->was_stopped && !this_node.board->survives)
        rank->is_failing = true;
    if (is_started_by_rank || rank->was_stopped || inquest.stage == INQUEST_NEEDLESS)
        return hearing;
    if (inquest.stage == INQUEST_NONE && open_inquest(rank, caller, words))
        hearing.line = inquest.line[RANK_END];
    else if (inquest.stage != INQUEST_NONE && !this_node.board->survives)
        hearing.line = inquest.waiting_room[RANK_END];
    return hearing;
}

/* A wrapper turns its program's signal into a status, or into nothing. The job's status stays the wrapper's.
 */
static void restore_signal(struct failure *failure)
{
    struct failure crash;
    failure_of_exit(failure->rank, inquest.signal, atomic_load(&inquest.rank->slot->state), &crash);
    crash.status = failure->status;
    *failure = crash;
}

static bool is_about_inquest(const struct failure *failure)
{
    return inquest.rank && failure->rank == inquest.rank->number &&
           (inquest.is_surely_rank || failure->status == STATUS_SIGNAL_BASE + inquest.signal);
}

bool coroner_is_busy(void)
{
    return inquest.stage == INQUEST_TRACING || inquest.stage == INQUEST_AWAITING_DEATH;
}

void coroner_complete(struct failure *failure)
{
    if (!is_about_inquest(failure))
        return;
    if (inquest.is_wrapped && inquest.signal != 0)
        restore_signal(failure);
    if (inquest.backtrace.caught_signal != 0 && failure_has_cause(failure, "app-abort"))
        *failure = failure_of_caught_signal(failure->rank, failure->status, inquest.backtrace.caught_signal);
    failure->backtrace = inquest.backtrace;
    failure->is_memory_faulty = inquest.is_memory_faulty;
    /* A network library may abort when a peer dies, and before that death has come to light. */
    if (failure->signal == SIGABRT && strncmp(failure->backtrace.frames[0].function, "MPI", 3) == 0)
        failure->is_echo = true;
    failure->age = clock_now() - inquest.heard_at;
    if (inquest.stage != INQUEST_AWAITING_DEATH)
        return;
    release_others(-1, 0, NULL);
    if (!this_node.board->survives)
        inquest.stage = INQUEST_NEEDLESS;
}
