#include "launch/agent/feeder.h"

#include <errno.h>
#include <fcntl.h>

#include "launch/agent/node.h"
#include "launch/loop.h"

static struct event *writable; /* NULL once closed */
static struct evbuffer *unwritten;

static void close_input(void)
{
    loop_unwatch(writable);
    writable = NULL;
}

static void on_writable(int fd, short what, void *context)
{
    if (evbuffer_write(unwritten, fd) < 0 && errno != EAGAIN)
        close_input(); /* the rank wants no more */
    else if (evbuffer_get_length(unwritten) > 0)
        event_add(writable, NULL);
    else
        channel_send(&this_node.channel, FRAME_INPUT_WANTED, NULL, 0);
}

void feeder_open(int fd)
{
    fcntl(fd, F_SETFL, O_NONBLOCK);
    writable = event_new(loop, fd, EV_WRITE, on_writable, NULL);
    unwritten = evbuffer_new();
    channel_send(&this_node.channel, FRAME_INPUT_WANTED, NULL, 0);
}

void feeder_give(struct evbuffer *bytes)
{
    if (!writable)
        return;
    if (evbuffer_get_length(bytes) == 0) {
        close_input();
        return;
    }
    evbuffer_add_buffer(unwritten, bytes);
    event_active(writable, EV_WRITE, 0);
}
