/* channel.h - frames over a byte stream, driven by an event loop.
 *
 * Owns:    its descriptors, which are one socket or a pair of pipes.
 * Memory:  sending never waits and never refuses; protocol.h says how the senders hold back.
 * Death:   the end of the stream, or a frame that frame_check.h refuses, calls `on_close` once.
 */
#pragma once

#include <event2/buffer.h>
#include <event2/event.h>

#include "launch/protocol.h"

struct plan;

struct channel {
    /* `body` is emptied after the call. */
    void (*on_frame)(struct channel *channel, enum frame_kind kind, struct evbuffer *body);
    void (*on_close)(struct channel *channel); /* it may close the channel */
    const struct plan
        *plan; /* of the job that the frames are about; NULL between the launchers of a family */

    struct event *readable, *writable;
    struct evbuffer *incoming, *outgoing, *body;
};

/* The two callbacks must be set. */
void channel_open(struct channel *channel, struct event_base *events, int read_fd, int write_fd);

/* Frames that can be written without waiting are written first. */
void channel_close(struct channel *channel);

/* Stops using it, but leaves its descriptors open, and so the other end unaware. */
void channel_abandon(struct channel *channel);

void channel_send(struct channel *channel, enum frame_kind kind, const void *body, size_t length);

/* Sends all of `body`, and leaves it empty. */
void channel_pass(struct channel *channel, enum frame_kind kind, struct evbuffer *body);

/* Sends `head`, then `length` bytes that it takes from the front of `rest`. */
void channel_send_from(struct channel *channel, enum frame_kind kind, const void *head, size_t head_length,
                       struct evbuffer *rest, size_t length);

/* For frames that have no channel yet: they are laid aside in `frames`, which is sent later. */
void channel_lay_aside(struct evbuffer *frames, enum frame_kind kind, const void *body, size_t length);
void channel_send_laid_aside(struct channel *channel, struct evbuffer *frames);

/* Waits until everything sent is on its way, or the other end is gone. */
void channel_flush(struct channel *channel);
