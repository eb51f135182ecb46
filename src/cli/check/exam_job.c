#include "cli/check/exam_job.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/numbers.h"
#include "base/settings.h"
#include "launch/launcher/launcher.h"
#include "launch/launcher/report_file.h"

enum {
    START_SECONDS = 120,
    STAGE_SECONDS = 12, /* longer than an examiner waits for its directories, or for all its partners */
    PARTING_SECONDS = 2,
    KILL_AFTER_MILLISECONDS = 200,
};

struct listener {
    int fd;
    struct evbuffer *heard;
    struct exam *exams;
    int count;
    int done_count; /* of the first exams */
};

static _Noreturn void launch(struct plan *plan, int output, int report)
{
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    dup2(output, STDOUT_FILENO);
    dup2(output, STDERR_FILENO);
    /* What the launcher finds is recorded with the other findings, and must not count twice. */
    setenv("KEEL_STATE_DIR", "/dev/null", 1);
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", report);
    error_free(report_file_open(path));
    _exit(launcher_run(plan, &(struct launch_options){.kill_after = KILL_AFTER_MILLISECONDS * MILLISECOND}));
}

/* Whether any came from an examiner. */
static bool take_lines(struct listener *listener)
{
    bool has_news = false;
    char *line = NULL;
    while ((line = evbuffer_readln(listener->heard, NULL, EVBUFFER_EOL_LF))) {
        has_news |= exam_take_line(listener->exams, listener->count, line);
        free(line);
    }
    while (listener->done_count < listener->count && listener->exams[listener->done_count].stage == EXAM_DONE)
        listener->done_count++;
    return has_news;
}

/* The launcher gets the time to notice a lost host first, since it can name it. */
static int64_t patience(const struct listener *listener)
{
    if (listener->done_count == listener->count)
        return PARTING_SECONDS * SECOND;
    return larger(STAGE_SECONDS, settings.silence_seconds + PARTING_SECONDS) * SECOND;
}

/* False if the output has not ended in time. */
static bool listen_to_end(struct listener *listener)
{
    int64_t deadline = clock_now() + START_SECONDS * SECOND;
    for (;;) {
        struct pollfd output = {.fd = listener->fd, .events = POLLIN};
        int64_t before = clock_now();
        int ready = poll(&output, 1, (int)(SECOND / MILLISECOND));
        /* Time under Ctrl-Z or `scontrol suspend` is not the examiners'. */
        deadline += larger(0, clock_now() - before - SECOND);
        if (ready == 0 && clock_now() >= deadline)
            return false;
        if (ready > 0 && evbuffer_read(listener->heard, listener->fd, -1) <= 0)
            return true;
        if (take_lines(listener))
            deadline = clock_now() + patience(listener);
    }
}

static void read_report(int fd, struct job_end *end)
{
    json_t *report = json_loadfd(fd, 0, NULL);
    const char *cause = json_string_value(json_object_get(report, "cause"));
    const char *node = json_string_value(json_object_get(report, "node"));
    const char *summary = json_string_value(json_object_get(report, "summary"));
    snprintf(end->cause, sizeof end->cause, "%s", cause ? cause : "unknown");
    snprintf(end->node, sizeof end->node, "%s", node ? node : "");
    snprintf(end->summary, sizeof end->summary, "%s",
             summary ? summary : "the launcher ended without a report");
    json_decref(report);
}

struct job_end exam_job_run(struct plan *plan, struct exam exams[])
{
    int report = memfd_create("keel-report", MFD_CLOEXEC);
    int ends[2] = {-1, -1};
    pid_t launcher = report >= 0 && pipe2(ends, O_CLOEXEC) == 0 ? fork() : -1;
    if (launcher < 0)
        error_die(error_of_task(MPI_ERR_OTHER, errno, "cannot start the launcher"));
    if (launcher == 0) {
        close(ends[0]);
        launch(plan, ends[1], report);
    }
    close(ends[1]);

    struct listener listener = {ends[0], evbuffer_new(), exams, plan->host_count, 0};
    struct job_end end = {.has_stalled = !listen_to_end(&listener)};
    if (end.has_stalled)
        kill(launcher, SIGTERM);
    close(listener.fd);
    evbuffer_free(listener.heard);
    waitpid(launcher, NULL, 0);
    if (!end.has_stalled)
        read_report(report, &end);
    close(report);
    return end;
}
