/* stall.h - what a rank does about a wait that drags on.
 *
 * It posts the wait on the board, and keeps that true. It may be waiting for a sender that is waiting for it,
 * so it fetches the parked messages that its budget has room for. It grows the budget when the agent has seen
 * that the job is stuck, or, where the agent could not see that, after ten seconds in which nothing has
 * moved. And it answers the inquiry by which a deadlock is proved (launch/launcher/inquiry.h).
 */
#pragma once

#include <stdint.h>

#include "msg/progress.h"

/* Called now and then while nothing moves. `blocked_on` is NULL for a program that polls. Says whether
 * it got something moving. */
bool stall_review(struct condition *blocked_on, int64_t idle_nanoseconds);

/* Has an upper layer look at its own operations, too. It says whether it got something moving, and may not
 * wait. There is room for one inspector. */
void stall_inspect_with(bool (*inspect)(void));

/* Since the last review, a whole round of progress has found nothing, and the condition does not hold. */
void stall_confirm(void);

/* Something has moved, though the wait may go on. */
void stall_interrupt(void);

/* The wait is over. */
void stall_end(void);

/* From now on, ranks that count as finalized may come back, by opening their first session. */
void stall_doubt_endings(void);
