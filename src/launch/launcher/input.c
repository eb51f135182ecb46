#include "launch/launcher/input.h"

#include <errno.h>
#include <unistd.h>

#include "base/clock.h"
#include "launch/loop.h"
#include "launch/relay/branches.h"

enum { BACKGROUND_RETRY_MILLISECONDS = 200 };

static struct event *readable, *retry_timer;

/* What is typed while the job is in the background is meant for the shell. */
static bool is_in_background(void)
{
    pid_t foreground = tcgetpgrp(STDIN_FILENO);
    return foreground > 0 && foreground != getpgrp();
}

static void on_readable(int fd, short what, void *context)
{
    if (is_in_background()) {
        loop_after(retry_timer, BACKGROUND_RETRY_MILLISECONDS * MILLISECOND);
        return;
    }
    char bytes[64 * KIB];
    ssize_t length = read(fd, bytes, sizeof bytes);
    if (length < 0 && (errno == EAGAIN || errno == EINTR))
        event_add(readable, NULL);
    else
        branches_send(FRAME_INPUT, bytes, larger(length, 0)); /* nohup's unreadable input is an empty one */
}

static void on_retry(int fd, short what, void *context)
{
    event_add(readable, NULL);
}

void input_forward_block(void)
{
    if (!readable) {
        readable = event_new(loop, STDIN_FILENO, EV_READ, on_readable, NULL);
        retry_timer = loop_timer(on_retry, NULL);
    }
    event_add(readable, NULL);
}
