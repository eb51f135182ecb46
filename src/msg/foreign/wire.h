/* wire.h - talking to another job over a stream socket. These calls wait, and make progress meanwhile. */
#pragma once

#include <stdint.h>

#include "msg/foreign/gate.h"
#include "msg/team.h"
#include "transport/net/site.h"

static const int64_t WIRE_NO_DEADLINE = INT64_MAX;

/* Has small writes leave at once, and a silent host noticed within KEEL_SILENCE_SECONDS. */
void wire_tune(int fd);

/* Connects to a gate, and returns when its owner has given the countersign. `deadline` is by clock_now().
 * It also gives up if `team`, which may be NULL, is revoked or loses a member. */
struct error *wire_dial(const struct site *site, const struct gate_pass *pass, int64_t deadline,
                        const struct team *team, int *fd);

/* Sends and receives at the same time. It reads no further, and leaves the socket's mode alone. */
struct error *wire_swap(int fd, const void *sent, int64_t sent_bytes, void *received, int64_t received_bytes);
