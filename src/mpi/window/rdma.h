/* rdma.h - puts and gets that the network carries out in a member's memory, without that member.
 *
 * Each member puts its memory on show if it can (msg/remote.h), and all learn the tickets. Whatever does not
 * go this way, for whichever reason, is served.
 */
#pragma once

#include "mpi/window/operation.h"
#include "mpi/window/waits.h"

/* For a window with members on other nodes: puts this one's memory on show if it can, and returns the size of
 * its ticket, or 0. */
int64_t rdma_show(struct win *win);

/* Collective over `parent`, with the largest size of any member's ticket. */
struct error *rdma_share_tickets(struct win *win, struct comm *parent, int64_t ticket_bytes);

/* Starts a put or a get to contiguous memory as a parcel of the window, or returns false. `transfer` may be
 * NULL. */
bool rdma_try(struct win *win, const struct operation *operation, struct transfer *transfer);

/* Once no member uses the window any more, and before its memory is freed. */
void rdma_close(struct win *win);
