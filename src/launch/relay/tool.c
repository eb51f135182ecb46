#include "launch/relay/tool.h"

#include <errno.h>
#include <event2/buffer.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/numbers.h"
#include "launch/failure.h"
#include "launch/format.h"
#include "launch/loop.h"

enum { LONGEST_LINE = 4096, LONGEST_TALK = 64 * KIB, DISMISSAL_SECONDS = 1 };

static void keep_complaint(struct tool *tool, const char *line)
{
    char *all = format_string("%s%s%s", tool->complaints, tool->complaints[0] ? " / " : "", line);
    size_t length = strlen(all);
    size_t room = sizeof tool->complaints;
    if (length < room) {
        snprintf(tool->complaints, room, "%s", all);
    } else {
        const char *tail = all + length - (room - sizeof "...");
        const char *word = strchr(tail, ' ');
        snprintf(tool->complaints, room, "...%s", word ? word : tail);
    }
    free(all);
}

/* False if there is nothing to read just now. */
static bool hear(struct tool *tool)
{
    int length = evbuffer_read(tool->unread, event_get_fd(tool->errors), -1);
    if (length == 0)
        event_del(tool->errors);
    if (length == 0 || evbuffer_get_length(tool->unread) > LONGEST_LINE)
        evbuffer_add(tool->unread, "\n", 1);
    char *line = NULL;
    while ((line = evbuffer_readln(tool->unread, NULL, EVBUFFER_EOL_ANY))) {
        if (line[0])
            keep_complaint(tool, line);
        if (tool->lost_message && fnmatch(tool->lost_message, line, FNM_EXTMATCH) == 0)
            tool->has_lost_message = true;
        if (tool->on_complaint)
            tool->on_complaint(line);
        free(line);
    }
    return length > 0;
}

static void on_readable(int fd, short what, void *tool)
{
    hear(tool);
}

static _Noreturn void become_tool(char **command, char **environment, int talk, int errors, pid_t parent)
{
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    setpgid(0, 0);
    signal(SIGTERM, SIG_DFL);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    bool has_streams =
        dup2(talk, STDIN_FILENO) >= 0 && dup2(talk, STDOUT_FILENO) >= 0 && dup2(errors, STDERR_FILENO) >= 0;
    if (has_streams && getppid() == parent)
        execvpe(command[0], command, environment);
    dprintf(errors, "cannot run %s: %m\n", command[0]);
    _exit(STATUS_NOT_FOUND);
}

struct error *tool_start(struct tool *tool, const struct words *command, const struct words *environment)
{
    snprintf(tool->name, sizeof tool->name, "%s", basename(command->bytes));
    int talk[2];
    int errors[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, talk) != 0 || pipe2(errors, O_CLOEXEC) != 0)
        error_die(error_os(MPI_ERR_SPAWN, errno, "cannot open streams for %s", tool->name));
    pid_t parent = getpid();
    pid_t pid = fork();
    if (pid == 0)
        become_tool(words_vector(command, 0), words_vector(environment, 0), talk[1], errors[1], parent);
    int reason = errno;
    close(talk[1]);
    close(errors[1]);
    if (pid < 0) {
        close(talk[0]);
        close(errors[0]);
        return error_of_task(MPI_ERR_SPAWN, reason, "cannot start %s", tool->name);
    }
    tool->pid = pid;
    tool->talk = talk[0];
    tool->unread = evbuffer_new();
    evutil_make_socket_nonblocking(talk[0]);
    evutil_make_socket_nonblocking(errors[0]);
    tool->errors = loop_watch(errors[0], on_readable, tool);
    return NULL;
}

bool tool_listen(int talk, struct evbuffer *heard, void (*on_line)(const char *line, void *context),
                 void *context)
{
    int length = evbuffer_read(heard, talk, -1);
    if (length < 0 && errno == EAGAIN)
        return true;
    char *line = NULL;
    while ((line = evbuffer_readln(heard, NULL, EVBUFFER_EOL_CRLF))) {
        on_line(line, context);
        free(line);
    }
    if (evbuffer_get_length(heard) > LONGEST_TALK)
        evbuffer_drain(heard, LONGEST_TALK / 2);
    return length > 0;
}

void tool_dismiss(const struct tool *tool)
{
    if (tool->pid == 0)
        return;
    kill(tool->pid, SIGTERM); /* it may not have made its group yet */
    kill(-tool->pid, SIGTERM);
}

/* Its standard error may be held open by a process that it leaves behind on purpose, so that is no sign. */
static bool await_end(struct tool *tool, int64_t deadline)
{
    while (waitpid(tool->pid, &tool->wait_status, WNOHANG) == 0) {
        if (clock_now() >= deadline)
            return false;
        if (!hear(tool))
            clock_sleep(MILLISECOND);
    }
    return true;
}

void tool_finish(struct tool *tool, int64_t deadline)
{
    if (tool->pid == 0)
        return;
    tool->on_complaint = NULL;
    bool has_ended = await_end(tool, deadline);
    if (!has_ended) {
        tool_dismiss(tool);
        has_ended = await_end(tool, larger(deadline, clock_now()) + DISMISSAL_SECONDS * SECOND);
    }
    if (!has_ended) {
        kill(-tool->pid, SIGKILL);
        waitpid(tool->pid, &tool->wait_status, 0);
    }
    tool->pid = 0;
    while (hear(tool) && clock_now() < deadline + DISMISSAL_SECONDS * SECOND)
        continue;
    loop_unwatch(tool->errors);
    evbuffer_free(tool->unread);
}

char *tool_account(const struct tool *tool)
{
    if (tool->complaints[0])
        return format_string("%s said \"%s\"", tool->name, tool->complaints);
    if (WIFSIGNALED(tool->wait_status))
        return format_string("%s was ended by signal %d", tool->name, WTERMSIG(tool->wait_status));
    return format_string("%s exited with status %d", tool->name, WEXITSTATUS(tool->wait_status));
}

bool tool_words_mean_silence(const char *words)
{
    return strstr(words, strerror(EHOSTUNREACH)) || strstr(words, strerror(ETIMEDOUT));
}
