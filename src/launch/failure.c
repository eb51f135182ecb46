#include "launch/failure.h"

#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "base/signal_cause.h"

struct failure failure_new(int rank, int status, const char *format, ...)
{
    struct failure failure = {.rank = rank, .status = status};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(failure.headline, sizeof failure.headline, format, arguments);
    va_end(arguments);
    return failure;
}

void failure_add_evidence(struct failure *failure, const char *format, ...)
{
    if (failure->evidence_count == EVIDENCE_LINES)
        return;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(failure->evidence[failure->evidence_count++], EVIDENCE_LINE_BYTES, format, arguments);
    va_end(arguments);
}

bool failure_has_cause(const struct failure *failure, const char *cause)
{
    return strcmp(failure->error.cause, cause) == 0;
}

bool failure_is_exit(const struct failure *failure)
{
    return failure_has_cause(failure, "nonzero-exit") || failure_has_cause(failure, "exit-without-finalize");
}

int failure_status_of_error(const struct error *error, int otherwise)
{
    if (error->code == MPI_ERR_NO_SUCH_FILE)
        return STATUS_NOT_FOUND;
    return error->code == MPI_ERR_ACCESS ? STATUS_CANNOT_RUN : otherwise;
}

struct failure failure_of_launch(int status, struct error *error)
{
    struct failure failure = {.rank = NO_RANK, .status = status, .is_at_launch = true, .error = *error};
    error_free(error);
    return failure;
}

static struct failure of_signal(int rank, int signal, bool has_core)
{
    const struct signal_cause *known = signal_cause_of(signal);
    struct failure failure = failure_new(rank, STATUS_SIGNAL_BASE + signal, "was killed by signal %d (%s)%s",
                                         signal, strsignal(signal), has_core ? " and dumped core" : "");
    error_cure(error_cause(&failure.error, known->cause), "%s", known->cure);
    failure.signal = signal;
    failure.is_echo = signal == SIGTERM || signal == SIGPIPE;
    return failure;
}

static struct failure of_missing_finalize(int rank, int status)
{
    struct failure failure =
        failure_new(rank, status ? status : 1, "exited with status %d without calling MPI_Finalize", status);
    error_cure(error_cause(&failure.error, "exit-without-finalize"), "%s",
               status ? "read the rank's last lines of output" : "call MPI_Finalize on every path out");
    return failure;
}

static const char UNWRAP[] =
    "start the program with `exec` in the wrapper, so that its signal or status can be told";

struct failure failure_of_unseen_exit(int rank, bool is_wrapped)
{
    struct failure failure = failure_new(rank, 1, "%s without taking leave of the other ranks",
                                         is_wrapped ? "ended under its wrapper" : "exited with status 0");
    const char *cure =
        "after its last session, have it call exit() or return from main(), not _exit() or exec";
    error_cure(error_cause(&failure.error, "exit-without-finalize"), "%s", is_wrapped ? UNWRAP : cure);
    return failure;
}

static struct failure of_status(int rank, int status, enum rank_state state)
{
    struct failure failure = failure_new(rank, status, "exited with status %d%s", status,
                                         state == RANK_FINALIZED ? " after MPI_Finalize" : "");
    bool lacks_something = status == STATUS_NOT_FOUND && state == RANK_STARTED;
    error_cure(error_cause(&failure.error, "nonzero-exit"), "read the rank's last lines of output%s",
               lacks_something ? "; this status usually means a missing library, symbol or command" : "");
    return failure;
}

bool failure_of_exit(int rank, int wait_status, enum rank_state state, struct failure *failure)
{
    if (WIFSIGNALED(wait_status))
        *failure = of_signal(rank, WTERMSIG(wait_status), WCOREDUMP(wait_status));
    else if (state == RANK_INITIALIZED)
        *failure = of_missing_finalize(rank, WEXITSTATUS(wait_status));
    else if (WEXITSTATUS(wait_status) != 0)
        *failure = of_status(rank, WEXITSTATUS(wait_status), state);
    else
        return false;
    failure->is_after_finalize = state == RANK_FINALIZED;
    return true;
}

static const char *headline_of_abort(const struct error *why)
{
    if (strncmp(why->cause, "app-abort", sizeof why->cause) == 0)
        return "called MPI_Abort";
    if (strncmp(why->cause, "collective-mismatch", sizeof why->cause) == 0)
        return "found that ranks disagree on a collective";
    return "met a fatal MPI error";
}

struct failure failure_of_abort(int rank, int status, const struct error *why)
{
    struct failure failure = failure_new(rank, status, "%s", headline_of_abort(why));
    /* The words come from memory that a broken rank can write to, so their length is not trusted. */
    snprintf(failure.error.message, sizeof failure.error.message, "%.*s", (int)sizeof why->message - 1,
             why->message);
    snprintf(failure.error.cause, sizeof failure.error.cause, "%.*s", (int)sizeof why->cause - 1,
             why->cause[0] ? why->cause : "mpi-error");
    error_cure(&failure.error, "%.*s", (int)sizeof why->cure - 1, why->cure);
    failure.error.code = why->code;
    failure.error.dead_process = why->dead_process;
    failure.is_echo = why->code == MPI_ERR_PROC_ABORTED || why->code == MPIX_ERR_PROC_FAILED ||
                      failure_has_cause(&failure, "network-failure") ||
                      failure_has_cause(&failure, "pmi-bootstrap-failed");
    return failure;
}

struct failure failure_of_caught_signal(int rank, int status, int signal)
{
    struct failure failure = of_signal(rank, signal, false);
    failure.status = status;
    snprintf(failure.headline, sizeof failure.headline, "caught signal %d (%s) and called MPI_Abort", signal,
             strsignal(signal));
    return failure;
}

struct failure failure_of_vanishing(int rank)
{
    struct failure failure =
        failure_new(rank, 1, "ended without calling MPI_Finalize, and its wrapper went on");
    error_cure(error_cause(&failure.error, "exit-without-finalize"), "%s", UNWRAP);
    return failure;
}

struct failure failure_of_lost_agent(const char *host, int wait_status)
{
    struct failure failure;
    if (WIFSIGNALED(wait_status))
        failure = failure_new(NO_RANK, STATUS_SIGNAL_BASE + WTERMSIG(wait_status),
                              "Keel's agent on %.64s was killed by signal %d (%s)", host,
                              WTERMSIG(wait_status), strsignal(WTERMSIG(wait_status)));
    else
        failure = failure_new(NO_RANK, 1, "Keel's agent on %.64s exited with status %d", host,
                              WEXITSTATUS(wait_status));
    snprintf(failure.node, sizeof failure.node, "%s", host);
    error_cure(error_cause(&failure.error, "agent-lost"),
               "find out what ended the process keel-agent; `dmesg` tells if memory ran out");
    return failure;
}

struct failure failure_of_agent(const char *host, const struct error *why)
{
    struct failure failure = failure_new(NO_RANK, 1, "Keel's agent on %.64s could not go on", host);
    snprintf(failure.node, sizeof failure.node, "%s", host);
    failure.error = *why;
    if (!why->cause[0])
        error_cause(&failure.error, "agent-lost");
    return failure;
}

struct failure failure_of_lost_host(const char *host)
{
    struct failure failure = failure_new(NO_RANK, 1, "the connection to %.100s was lost", host);
    snprintf(failure.node, sizeof failure.node, "%s", host);
    error_cure(
        error_cause(&failure.error, "node-failure"),
        "if the host is down, run again with --exclude %.100s and tell the site; if not, find out what "
        "ended keel-relay there",
        host);
    return failure;
}

bool failure_takes_lead(struct failure_filter *filter, const struct failure *failure)
{
    int64_t began_at = clock_now() - failure->age;
    bool is_ahead = failure->is_echo == filter->is_echo ? began_at < filter->began_at : filter->is_echo;
    if (filter->has_passed_any && !is_ahead)
        return false;
    filter->has_passed_any = true;
    filter->is_echo = failure->is_echo;
    filter->began_at = began_at;
    return true;
}

bool failure_is_news(struct failure_filter *filter, const struct failure *failure)
{
    bool is_first_to_end_job = !filter->has_ended_job && !failure->is_after_finalize;
    filter->has_ended_job |= is_first_to_end_job;
    return failure_takes_lead(filter, failure) || is_first_to_end_job;
}
