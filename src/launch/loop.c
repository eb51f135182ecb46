#include "launch/loop.h"

#include <errno.h>
#include <stdbool.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/shortage.h"

enum { ACCEPT_PAUSE_MILLISECONDS = 10, MOST_ACCEPT_PAUSES = 300 };

struct event_base *loop;

static void require(bool has_worked)
{
    if (!has_worked)
        error_die(error_os(MPI_ERR_OTHER, errno, "cannot set up the event loop"));
}

static void on_fatal_error(int reason)
{
    require(false);
}

void loop_open(enum loop_kind kind)
{
    event_set_fatal_callback(on_fatal_error);
    struct event_config *config = event_config_new();
    require(config);
    event_config_set_flag(config, EVENT_BASE_FLAG_NOLOCK | EVENT_BASE_FLAG_IGNORE_ENV);
    event_config_require_features(config, kind == LOOP_ANY_DESCRIPTOR ? EV_FEATURE_FDS : EV_FEATURE_O1);
    loop = event_base_new_with_config(config);
    require(loop);
    event_config_free(config);
}

struct event *loop_watch(int fd, event_callback_fn callback, void *context)
{
    struct event *event = event_new(loop, fd, EV_READ | EV_PERSIST, callback, context);
    require(event && event_add(event, NULL) == 0);
    return event;
}

void loop_unwatch(struct event *event)
{
    int fd = event_get_fd(event);
    event_free(event);
    close(fd);
}

/* The listener stays readable, so without the pauses and their limit the loop would spin for ever. */
int loop_accept(int listener)
{
    static int pauses;
    int fd = accept4(listener, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
    if (fd >= 0 || !shortage_of(errno))
        pauses = 0;
    else if (++pauses <= MOST_ACCEPT_PAUSES)
        clock_sleep(ACCEPT_PAUSE_MILLISECONDS * MILLISECOND);
    else
        error_die(error_os(MPI_ERR_OTHER, errno, "cannot accept a connection"));
    return fd;
}

struct event *loop_watch_signals(const sigset_t *signals, event_callback_fn callback)
{
    int fd = signalfd(-1, signals, SFD_NONBLOCK | SFD_CLOEXEC);
    require(fd >= 0);
    return loop_watch(fd, callback, NULL);
}

struct event *loop_timer(event_callback_fn callback, void *context)
{
    struct event *timer = evtimer_new(loop, callback, context);
    require(timer);
    return timer;
}

void loop_after(struct event *event, int64_t nanoseconds)
{
    struct timeval delay = {.tv_sec = nanoseconds / SECOND, .tv_usec = nanoseconds % SECOND / MICROSECOND};
    event_add(event, &delay);
}
