/* outbox.h - what a relay sends to its parent, and may have to send again to a new one.
 *
 * Output is kept until the launcher has taken it, a request to spawn until its reply has passed, and reports
 * for good. The launcher drops what it has had.
 *
 * Memory: at most a window of output from each branch, since they are repaid only as this relay is.
 */
#pragma once

#include "launch/channel.h"

/* From now on frames go to `parent`, first those that an earlier parent may have lost. With NULL, what is not
 * kept is dropped. */
void outbox_direct(struct channel *parent);

/* Leaves `body` empty. */
void outbox_pass(enum frame_kind kind, struct evbuffer *body);

void outbox_note_taken(int64_t cost);

/* Takes the body of a FRAME_SPAWNED, and leaves it as it is. */
void outbox_note_reply(struct evbuffer *reply);
