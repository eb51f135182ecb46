/* meeting.h - how the ranks of a node come by one board without an agent.
 *
 * The first of them is the host. It makes the board, and hands it to each of the others, its guests, over an
 * abstract socket. A guest must be the same user, and show the key that rank 0 drew.
 */
#pragma once

#include "boot/boot.h"

/* Called by every rank, once `job.nodes` is known: fills in the neighbours, the key and the board. */
struct error *meeting_hold(void);
