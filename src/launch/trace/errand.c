#include "launch/trace/errand.h"

#include <fcntl.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/memory.h"
#include "launch/format.h"
#include "launch/loop.h"
#include "launch/trace/tasks.h"
#include "launch/tree.h"

struct run {
    struct errand errand;
    pid_t pid;
    struct event *readable, *timer;
    struct evbuffer *output;
};

static void conclude(struct run *run)
{
    if (run->readable)
        loop_unwatch(run->readable);
    event_free(run->timer);
    run->errand.on_done(run->output, run->errand.context);
    evbuffer_free(run->output);
    free(run);
}

static void on_output(int fd, short what, void *context)
{
    struct run *run = context;
    if (evbuffer_read(run->output, fd, -1) <= 0)
        conclude(run);
}

static void on_time_up(int fd, short what, void *context)
{
    struct run *run = context;
    if (run->readable) {
        int output = event_get_fd(run->readable);
        fcntl(output, F_SETFL, O_NONBLOCK);
        int bytes = 0;
        do
            bytes = evbuffer_read(run->output, output, -1);
        while (bytes > 0);
        if (bytes < 0) /* the pipe is still open, so the number is still the tracer's */
            kill(run->pid, SIGKILL);
    }
    conclude(run);
}

static bool spawn_tracer(struct run *run, int input, int output)
{
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    if (run->errand.line >= 0)
        posix_spawn_file_actions_adddup2(&actions, run->errand.line, TASK_LINE_FD);
    char *path = format_string("%s/lib/keel/tracer", tree_root());
    char *arguments[] = {path, (char *)run->errand.task, NULL};
    int failure = posix_spawn(&run->pid, path, &actions, NULL, arguments, environ);
    posix_spawn_file_actions_destroy(&actions);
    free(path);
    return failure == 0;
}

static void start_on(struct run *run, int input)
{
    const struct errand *errand = &run->errand;
    int ends[2];
    if (pwrite(input, errand->input, errand->input_bytes, 0) != (ssize_t)errand->input_bytes ||
        pipe2(ends, O_CLOEXEC) != 0)
        return;
    if (spawn_tracer(run, input, ends[1]))
        run->readable = loop_watch(ends[0], on_output, run);
    else
        close(ends[0]);
    close(ends[1]);
}

void errand_start(const struct errand *errand)
{
    struct run *run = memory_alloc(sizeof *run);
    *run = (struct run){.errand = *errand, .timer = loop_timer(on_time_up, run), .output = evbuffer_new()};
    int input = errand->input_bytes > 0 ? memfd_create("keel-errand", MFD_CLOEXEC) : -1;
    if (input >= 0) {
        start_on(run, input);
        close(input);
    }
    loop_after(run->timer, run->readable ? errand->nanoseconds : 0);
}
