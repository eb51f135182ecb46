/* tool.h - a program that starts agents for us, such as ssh or srun, and whose complaints are worth quoting.
 *
 * It has a process group of its own, out of reach of Ctrl-C. Death: if we are killed, it is sent SIGTERM.
 */
#pragma once

#include <event2/event.h>
#include <sys/types.h>

#include "base/error.h"
#include "launch/words.h"

struct tool {
    void (*on_complaint)(const char *line); /* or NULL */
    const char *lost_message;               /* a pattern for complaints about the network, or NULL */

    pid_t pid; /* 0 unless it is running */
    int wait_status;
    char name[64];
    int talk; /* our end of its standard input and output, which the caller takes over */
    struct event *errors;
    struct evbuffer *unread;
    char complaints[480]; /* the end of its standard error, as one line */
    bool has_lost_message;
};

/* A program that cannot be run is a tool that complains of that and ends. */
struct error *tool_start(struct tool *tool, const struct words *command, const struct words *environment);

/* Reads from `talk` into `heard`, and calls back with each whole line. False once the stream has ended. */
bool tool_listen(int talk, struct evbuffer *heard, void (*on_line)(const char *line, void *context),
                 void *context);

/* Asks it to end. */
void tool_dismiss(const struct tool *tool);

/* Waits for its end until `deadline`, a time of clock_now(), and then brings it about. */
void tool_finish(struct tool *tool, int64_t deadline);

/* What a finished tool said, or else how it ended. The caller frees it. */
char *tool_account(const struct tool *tool);

/* Whether a complaint says that a host had no route or gave no answer, rather than that it refused. */
bool tool_words_mean_silence(const char *words);
