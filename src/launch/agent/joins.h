/* joins.h - the agent's end of base/join.h. Callers without the job's user and key get no answer. */
#pragma once

#include "base/error.h"

/* The most connections that are open together. Other callers wait in the socket's queue. */
enum { JOINS_AT_ONCE = 16 };

void joins_hang_up(int connection);

/* Starts to listen. The name stays valid. */
struct error *joins_open(const char **socket_name);
