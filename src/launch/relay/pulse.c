#include "launch/relay/pulse.h"

#include <errno.h>
#include <linux/sockios.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/clock.h"
#include "launch/loop.h"

enum { PROBE_SECONDS = 1, SPARE_SECONDS = 2 /* of the limit, for the skew */, SETTLING_MILLISECONDS = 1 };

static void set_option(int fd, int level, int name, int value)
{
    setsockopt(fd, level, name, &value, sizeof value);
}

static void allow_silence(int fd, int seconds)
{
    set_option(fd, IPPROTO_TCP, TCP_USER_TIMEOUT, seconds * 1000);
}

/* The kernel has no event for an acknowledgement. */
static void try_to_settle(struct pulse *pulse, int fd)
{
    int unacknowledged = 0;
    ioctl(fd, SIOCOUTQ, &unacknowledged);
    if (unacknowledged && pulse->is_lenient) {
        loop_after(pulse->event, SETTLING_MILLISECONDS * MILLISECOND);
        return;
    }
    event_remove_timer(pulse->event);
    allow_silence(fd, pulse->silence_seconds - SPARE_SECONDS);
    if (pulse->on_settled)
        pulse->on_settled(pulse);
}

static void on_event(int fd, short what, void *context)
{
    struct pulse *pulse = context;
    char byte = 0;
    ssize_t length = read(fd, &byte, 1);
    if (length > 0 || (length < 0 && errno == EAGAIN)) {
        try_to_settle(pulse, fd);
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
    set_option(fd, IPPROTO_TCP, TCP_QUICKACK, 1); /* the launch may wait for an acknowledgement */
    set_option(fd, SOL_SOCKET, SO_KEEPALIVE, 1);
    pulse->silence_seconds = silence_seconds;
    pulse->event = loop_watch(fd, on_event, pulse);
    allow_silence(fd, 2 * silence_seconds);
    try_to_settle(pulse, fd);
}

/* The byte acknowledges the child's greeting. So when this end has settled, the child's can too. */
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
