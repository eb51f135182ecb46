/* send.h - the sending half of the engine, as the rest of it sees it. msg.h has the calls. */
#pragma once

#include "msg/peer.h"

/* ACCEPT, DONE and CANCELLED. */
void send_on_answer(const struct note *note);

/* Sends what is queued while there is room, and says whether anything left. */
bool send_flush_backlog(void);

/* The process to which some unfinished send goes that `concerns` picks, or -1. */
typedef bool send_filter(void *asker, uint64_t context, int process);
int send_find_unfinished(send_filter *concerns, void *asker);
