/* waits.h - the node's part in launcher/survey.h: telling what its ranks wait for. */
#pragma once

#include <event2/buffer.h>

/* Asks for a survey if a rank sleeps on parked sends, or is in a long wait that no survey has shown. The last
 * rank to join a deadlock is such a one. Call it now and then. */
void waits_check(void);

/* Answers a FRAME_SURVEY. */
void waits_report(struct evbuffer *body);

/* Lets `keel status` reach the launcher from this node. */
void waits_open_desk(void);

/* Asks one of the node's ranks for a larger budget of unexpected messages. */
void waits_relieve(int number);
