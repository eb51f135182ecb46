#include "launch/launcher/verdict.h"

#include <errno.h>
#include <signal.h>
#include <string.h>

#include "base/clock.h"

static struct failure of_absence(int absent, int joined)
{
    struct failure failure =
        failure_new(absent, 1, "exited without calling MPI_Init, which rank %d has called", joined);
    error_cure(error_cause(&failure.error, "exit-without-init"),
               "every rank of an MPI job must call MPI_Init; start other programs outside the job");
    return failure;
}

static struct failure of_two_libraries(int on_own_library, int on_keel)
{
    struct failure failure = failure_new(
        on_own_library, 1, "runs on another MPI library than rank %d, which runs on Keel", on_keel);
    error_cure(error_cause(&failure.error, "mpi-library-mixup"),
               "link every program of the job dynamically, and leave out --own-mpi");
    return failure;
}

bool verdict_on_conduct(struct first_rank first, struct failure *failure)
{
    static int ranks[CONDUCT_COUNT] = {NO_RANK, NO_RANK, NO_RANK};
    ranks[first.conduct] = first.rank;
    int on_keel = ranks[CONDUCT_JOINED_KEEL];
    int on_own_library = ranks[CONDUCT_JOINED_PMI];
    int joined = on_keel != NO_RANK ? on_keel : on_own_library;
    if (joined != NO_RANK && ranks[CONDUCT_LEFT_WITHOUT_MPI] != NO_RANK)
        *failure = of_absence(ranks[CONDUCT_LEFT_WITHOUT_MPI], joined);
    else if (on_keel != NO_RANK && on_own_library != NO_RANK && on_keel != on_own_library)
        *failure = of_two_libraries(on_own_library, on_keel);
    else
        return false;
    return true;
}

struct failure verdict_on_family(void)
{
    struct failure failure = failure_new(NO_RANK, 1, "the ranks were stopped, since its parents have failed");
    error_cause(&failure.error, "interrupted");
    failure.is_silent = true;
    return failure;
}

struct failure verdict_on_timeout(int64_t nanoseconds)
{
    struct failure failure = failure_new(NO_RANK, STATUS_TIMEOUT, "it reached its time limit of %g s",
                                         (double)nanoseconds / (double)SECOND);
    error_cure(error_cause(&failure.error, "time-limit"), "a longer --timeout, if the job was getting on");
    return failure;
}

struct failure verdict_on_signal(int signal)
{
    struct failure failure = failure_new(NO_RANK, STATUS_SIGNAL_BASE + signal,
                                         "the launcher was sent signal %d (%s)", signal, strsignal(signal));
    error_cause(&failure.error, "interrupted");
    failure.signal = signal;
    return failure;
}

struct failure verdict_on_answer(int signal, const struct failure *answer)
{
    struct failure failure = verdict_on_signal(signal);
    failure.status = answer->status;
    failure.age = answer->age;
    failure_add_evidence(&failure, "rank %d then %s", answer->rank, answer->headline);
    if (failure_is_exit(answer))
        memcpy(failure.last_line, answer->last_line, sizeof failure.last_line);
    return failure;
}

struct failure verdict_on_lost_output(int reason)
{
    if (reason == EPIPE) {
        struct failure failure =
            failure_new(NO_RANK, STATUS_SIGNAL_BASE + SIGPIPE, "the reader of its output has gone");
        error_cause(&failure.error, "output-lost");
        failure.is_silent = true;
        return failure;
    }
    struct failure failure = failure_new(NO_RANK, 1, "its output cannot be written: %s", strerror(reason));
    bool is_full = reason == ENOSPC || reason == EDQUOT;
    error_cure(error_cause(&failure.error, is_full ? "disk-full" : "output-lost"),
               "%ssend the output elsewhere", is_full ? "free some space, or " : "");
    return failure;
}
