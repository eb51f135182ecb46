/* server.h - the target's side of a window: it takes parcels and answers them, whenever progress is made.
 *
 * It has room for one parcel, and takes no more while too many replies have yet to leave. Those that wait are
 * unexpected messages, which the engine's credits bound.
 */
#pragma once

#include "mpi/window/state.h"

void server_open(struct win *win);

/* Once no live origin has anything unanswered. Waits until the window's memory is out of use. */
void server_close(struct win *win);
