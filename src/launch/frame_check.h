/* frame_check.h - whether a frame is one that its handler can take.
 *
 * Handlers index tables by a frame's numbers and print its texts, with no checks of their own. Both ends of a
 * channel are Keel's, but a login script can write into a remote shell's stream, and a rank over its board.
 * What a rank has posted of its wait is left to those who read it.
 */
#pragma once

#include "launch/plan.h"
#include "launch/protocol.h"

/* For the header, so that no body is waited for in vain. */
bool frame_has_sound_length(uint32_t kind, uint32_t length);

/* The length is sound. Ranks and hosts must be those of `plan`, unless that is NULL. While a plan is still
 * zeroed, nothing but FRAME_PLAN may come. */
bool frame_has_sound_body(enum frame_kind kind, struct evbuffer *body, const struct plan *plan);
