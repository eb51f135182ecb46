/* signals.h - the signals that the launcher and the relays pass on to the ranks. */
#pragma once

#include <signal.h>
#include <stdbool.h>

/* Blocks them, and returns them. */
sigset_t signals_block(void);

/* Whether the ranks are expected to exit after it. */
bool signals_is_ending(int signal);
