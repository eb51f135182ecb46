#include "launch/relay/pulse.h"

#include <errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <unistd.h>

#include "launch/loop.h"

enum { PROBE_SECONDS = 1, SPARE_SECONDS = 2 /* of the limit, for the skew */ };

static void on_readable(int fd, short what, void *context)
{
    struct pulse *pulse = context;
    char byte = 0;
    ssize_t length = read(fd, &byte, 1);
    if (length > 0 || (length < 0 && errno == EAGAIN))
        return;
    bool is_silent = length < 0 && errno != ECONNRESET;
    pulse_close(pulse);
    pulse->on_stop(pulse, is_silent);
}

static void set_option(int fd, int level, int name, int value)
{
    setsockopt(fd, level, name, &value, sizeof value);
}

void pulse_watch(struct pulse *pulse, int fd, int silence_seconds)
{
    set_option(fd, IPPROTO_TCP, TCP_KEEPIDLE, PROBE_SECONDS);
    set_option(fd, IPPROTO_TCP, TCP_KEEPINTVL, PROBE_SECONDS);
    set_option(fd, IPPROTO_TCP, TCP_USER_TIMEOUT, (silence_seconds - SPARE_SECONDS) * 1000);
    set_option(fd, SOL_SOCKET, SO_KEEPALIVE, 1);
    pulse->event = loop_watch(fd, on_readable, pulse);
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
