/* outflow.h - turning sends into packets, as room, credit and the receivers' answers allow. */
#pragma once

#include "base/numbers.h"
#include "msg/outgoing.h"

enum { LONGEST_EAGER = 64 * KIB };

/* Sends a whole message in one packet, for which no record is needed. False, having changed nothing, if it is
 * too long for that or lacks credit or room. Nothing may be in the peer's `sends` ahead of it. */
bool outflow_send_short(struct peer *peer, struct envelope envelope, const struct buffer *data,
                        uint32_t mark);

/* Moves the peer's `sends` along as far as they go now, and leaves the rest to outflow_flush_backlog(). */
void outflow_push(struct peer *peer);
/* Sends what is queued while there is room, and says whether anything left. */
bool outflow_flush_backlog(void);

/* For a send that is in no queue, and whose data has all left. It completes, unless the program wants it
 * back. */
void outflow_see_off(struct send *send);

/* ACCEPT, DONE and CANCELLED. */
void outflow_on_answer(const struct note *note);
