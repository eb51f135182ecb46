/* requests.h - what the agent does for a rank that calls on its socket. */
#pragma once

#include "base/join.h"

/* The descriptors that came with a request. Whoever keeps them sets `count` to 0. */
struct enclosures {
    size_t count;
    int fds[JOIN_SPAWN_DESCRIPTORS];
};

/* Takes over the connection, and gives it to joins_hang_up() once the reply is sent. */
void requests_answer(int connection, struct join_request *request, pid_t caller, struct enclosures *enclosed);
