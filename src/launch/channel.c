#include "launch/channel.h"

#include <errno.h>
#include <poll.h>
#include <unistd.h>

#include "launch/format.h"
#include "launch/frame_check.h"

struct frame_header {
    uint32_t kind, length;
};

static bool refuse(struct frame_header header)
{
    format_line(
        "keel: a connection between Keel's processes is given up: it brought a damaged message, of kind "
        "%u and %u bytes",
        header.kind, header.length);
    return false;
}

/* False if the stream does not hold frames. */
static bool deliver_frames(struct channel *channel)
{
    struct frame_header header;
    while (evbuffer_copyout(channel->incoming, &header, sizeof header) == sizeof header) {
        if (!frame_has_sound_length(header.kind, header.length))
            return refuse(header);
        if (evbuffer_get_length(channel->incoming) < sizeof header + header.length)
            break;
        evbuffer_drain(channel->incoming, sizeof header);
        evbuffer_remove_buffer(channel->incoming, channel->body, header.length);
        if (!frame_has_sound_body(header.kind, channel->body, channel->plan))
            return refuse(header);
        channel->on_frame(channel, header.kind, channel->body);
        evbuffer_drain(channel->body, header.length);
    }
    return true;
}

static void on_readable(int fd, short what, void *context)
{
    struct channel *channel = context;
    char bytes[64 * KIB]; /* evbuffer_read() would take 4 KiB at a time */
    ssize_t length = read(fd, bytes, sizeof bytes);
    if (length < 0 && errno == EAGAIN)
        return;
    if (length > 0 && evbuffer_add(channel->incoming, bytes, length) == 0 && deliver_frames(channel))
        return;
    event_del(channel->readable);
    channel->on_close(channel);
}

/* True once nothing is left. What a dead peer cannot take is dropped; the reading side reports the death. */
static bool write_some(struct channel *channel)
{
    struct evbuffer *outgoing = channel->outgoing;
    if (evbuffer_get_length(outgoing) == 0)
        return true;
    if (evbuffer_write(outgoing, event_get_fd(channel->writable)) < 0 && errno != EAGAIN)
        evbuffer_drain(outgoing, evbuffer_get_length(outgoing));
    return evbuffer_get_length(outgoing) == 0;
}

static void on_writable(int fd, short what, void *context)
{
    struct channel *channel = context;
    if (!write_some(channel))
        event_add(channel->writable, NULL);
}

void channel_open(struct channel *channel, struct event_base *events, int read_fd, int write_fd)
{
    evutil_make_socket_nonblocking(read_fd);
    evutil_make_socket_nonblocking(write_fd);
    channel->incoming = evbuffer_new();
    channel->outgoing = evbuffer_new();
    channel->body = evbuffer_new();
    channel->readable = event_new(events, read_fd, EV_READ | EV_PERSIST, on_readable, channel);
    channel->writable = event_new(events, write_fd, EV_WRITE, on_writable, channel);
    event_add(channel->readable, NULL);
}

void channel_abandon(struct channel *channel)
{
    event_free(channel->readable);
    event_free(channel->writable);
    evbuffer_free(channel->incoming);
    evbuffer_free(channel->outgoing);
    evbuffer_free(channel->body);
}

void channel_close(struct channel *channel)
{
    int read_fd = event_get_fd(channel->readable);
    int write_fd = event_get_fd(channel->writable);
    write_some(channel);
    channel_abandon(channel);
    close(read_fd);
    if (write_fd != read_fd)
        close(write_fd);
}

void channel_send_from(struct channel *channel, enum frame_kind kind, const void *head, size_t head_length,
                       struct evbuffer *rest, size_t length)
{
    /* Writing waits for the end of the loop's turn, so that a burst of frames is one system call. */
    if (evbuffer_get_length(channel->outgoing) == 0)
        event_active(channel->writable, EV_WRITE, 0);
    struct frame_header header = {kind, head_length + length};
    evbuffer_add(channel->outgoing, &header, sizeof header);
    if (head_length > 0)
        evbuffer_add(channel->outgoing, head, head_length);
    if (length > 0)
        evbuffer_remove_buffer(rest, channel->outgoing, length);
}

void channel_send(struct channel *channel, enum frame_kind kind, const void *body, size_t length)
{
    channel_send_from(channel, kind, body, length, NULL, 0);
}

void channel_pass(struct channel *channel, enum frame_kind kind, struct evbuffer *body)
{
    channel_send_from(channel, kind, NULL, 0, body, evbuffer_get_length(body));
}

void channel_lay_aside(struct evbuffer *frames, enum frame_kind kind, const void *body, size_t length)
{
    struct frame_header header = {kind, length};
    evbuffer_add(frames, &header, sizeof header);
    if (length > 0)
        evbuffer_add(frames, body, length);
}

void channel_send_laid_aside(struct channel *channel, struct evbuffer *frames)
{
    evbuffer_add_buffer(channel->outgoing, frames);
    event_active(channel->writable, EV_WRITE, 0);
}

void channel_flush(struct channel *channel)
{
    while (!write_some(channel))
        poll(&(struct pollfd){.fd = event_get_fd(channel->writable), .events = POLLOUT}, 1, -1);
}
