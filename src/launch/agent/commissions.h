/* commissions.h - the requests of this node's ranks to spawn, which wait for the launcher's answer. */
#pragma once

#include "launch/agent/node.h"

/* Takes over both descriptors: the file that holds the commission, and the socket for the answer. */
void commissions_send(struct local_rank *rank, int file, int answer_fd);

/* FRAME_SPAWNED. */
void commissions_take_frame(struct evbuffer *body);
