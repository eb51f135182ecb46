#include "boot/ending.h"

#include <errno.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/handover.h"

enum {
    DRAIN_MILLISECONDS = 1000,  /* for the launcher to read what was printed */
    FORWARD_MILLISECONDS = 300, /* to pass it on: srun drops what is on its way once a task is killed */
    LINGER_MILLISECONDS = 1000, /* for the node's other ranks to meet the same failure */
    DEFER_MILLISECONDS = 5000,  /* for the reporter to end the job */
};

/* Ranks that have no board yet compete for the name of a socket, which the winner keeps until it exits. */
static bool defer_by_socket(pid_t launcher_pid)
{
    char name[64];
    snprintf(name, sizeof name, "keel-report-%u-%d", geteuid(), launcher_pid);
    if (handover_listen(name, 0) >= 0 || errno != EADDRINUSE)
        return false;
    struct pollfd reporter = {.fd = handover_try_connect(name), .events = POLLIN};
    struct ucred peer;
    if (!join_peer_is_own_user(reporter.fd, &peer))
        return false;
    int64_t deadline = clock_now() + DEFER_MILLISECONDS * MILLISECOND;
    while (poll(&reporter, 1, DEFER_MILLISECONDS) < 0 && errno == EINTR && clock_now() < deadline)
        continue;
    return true;
}

/* To exit sooner would have the launcher kill the reporter, or take this rank's status for the job's. */
static bool defer_by_board(void)
{
    if (!atomic_flag_test_and_set(&job.board->failure.claimed))
        return false;
    if (service)
        clock_sleep(DEFER_MILLISECONDS * MILLISECOND);
    return true;
}

/* A launcher that is told to end the job may drop what is still in the pipe. */
static void drain(int fd)
{
    struct stat file;
    if (fstat(fd, &file) != 0 || !S_ISFIFO(file.st_mode))
        return;
    int unread = 0;
    for (int waited = 0; waited < DRAIN_MILLISECONDS; waited++) {
        if (ioctl(fd, FIONREAD, &unread) != 0 || unread == 0)
            return;
        clock_sleep(MILLISECOND);
    }
}

void ending_abort(int status)
{
    drain(STDOUT_FILENO);
    drain(STDERR_FILENO);
    clock_sleep(FORWARD_MILLISECONDS * MILLISECOND);
    service->abort(status);
}

static void print_report(int rank, const struct error *why)
{
    char host[sizeof job.host] = "";
    gethostname(host, sizeof host - 1);
    char who[32] = "a rank";
    if (rank >= 0)
        snprintf(who, sizeof who, "rank %d", rank);
    struct error report = *why;
    snprintf(report.message, sizeof report.message, "the job failed: %s on %.64s: %.650s", who, host,
             why->message);
    error_print(&report);
}

void ending_report(const struct launcher *launcher, int rank, int status, const struct error *why)
{
    bool has_deferred = job.board ? defer_by_board() : launcher->pid != 0 && defer_by_socket(launcher->pid);
    if (!has_deferred)
        print_report(rank, why);
    fcloseall();
    if (service)
        ending_abort(status);
    else if (!has_deferred && !job.board && launcher->pid != 0)
        clock_sleep(LINGER_MILLISECONDS * MILLISECOND);
}
