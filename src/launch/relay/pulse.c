#include "launch/relay/pulse.h"

#include <errno.h>
#include <linux/sockios.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/clock.h"
#include "launch/loop.h"

enum { PROBE_SECONDS = 1, SPARE_SECONDS = 2 /* of the limit, for the skew */, SETTLING_MILLISECONDS = 100 };

static void set_option(int fd, int level, int name, int value)
{
    setsockopt(fd, level, name, &value, sizeof value);
}

/* Unacknowledged data stops the probes, and may be repeated only after twice the length of a break. */
static void set_limit(struct pulse *pulse, int fd)
{
    int unacknowledged = 0;
    ioctl(fd, SIOCOUTQ, &unacknowledged);
    int seconds = unacknowledged ? 2 * pulse->silence_seconds : pulse->silence_seconds - SPARE_SECONDS;
    set_option(fd, IPPROTO_TCP, TCP_USER_TIMEOUT, seconds * 1000);
    if (unacknowledged)
        loop_after(pulse->event, SETTLING_MILLISECONDS * MILLISECOND);
    else
        event_remove_timer(pulse->event);
}

static void on_event(int fd, short what, void *context)
{
    struct pulse *pulse = context;
    char byte = 0;
    ssize_t length = read(fd, &byte, 1);
    if (length > 0 || (length < 0 && errno == EAGAIN)) {
        set_limit(pulse, fd);
        return;
    }
    bool is_silent = length < 0 && errno != ECONNRESET;
    pulse_close(pulse);
    pulse->on_stop(pulse, is_silent);
}

void pulse_watch(struct pulse *pulse, int fd, int silence_seconds)
{
    set_option(fd, IPPROTO_TCP, TCP_KEEPIDLE, PROBE_SECONDS);
    set_option(fd, IPPROTO_TCP, TCP_KEEPINTVL, PROBE_SECONDS);
    set_option(fd, IPPROTO_TCP, TCP_QUICKACK, 1);
    set_option(fd, SOL_SOCKET, SO_KEEPALIVE, 1);
    pulse->silence_seconds = silence_seconds;
    pulse->event = loop_watch(fd, on_event, pulse);
    set_limit(pulse, fd);
}

/* The byte acknowledges the child's greeting. So while the child has the longer limit, this end has too. */
void pulse_watch_child(struct pulse *pulse, int fd, int silence_seconds)
{
    send(fd, "", 1, MSG_NOSIGNAL);
    pulse_watch(pulse, fd, silence_seconds);
}

void pulse_close(struct pulse *pulse)
{
    if (pulse->event)
        loop_unwatch(pulse->event);
    pulse->event = NULL;
}

void pulse_abandon(struct pulse *pulse)
{
    if (pulse->event)
        event_free(pulse->event);
    pulse->event = NULL;
}
