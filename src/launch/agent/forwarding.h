/* forwarding.h - gives the ranks a signal once, though it may come by the launcher and by the scheduler. */
#pragma once

#include "launch/protocol.h"

/* `route` is FRAME_SIGNAL or FRAME_SITE_SIGNAL. */
void forwarding_pass_on(enum frame_kind route, int signal);
