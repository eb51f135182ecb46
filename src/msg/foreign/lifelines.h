/* lifelines.h - hearing that another job's processes have gone.
 *
 * No agent tells of them, so a process keeps an idle TCP connection, which the kernel closes or times out
 * when the other end is no more. One that leaves through MPI_Finalize first says so. A job that neither
 * survives deaths nor has sessions goes as a whole, so one lifeline to any of its processes stands for all.
 */
#pragma once

#include "msg/foreign/wire.h"

/* Lets others tie lifelines to this process, until one finds no descriptor. The next offer has a new pass. */
struct error *lifelines_offer(struct gate_pass *pass);

/* Once another has failed to tie its own: why callers were turned away since the offer, if any were. */
struct error *lifelines_check_offer(void);

/* Waits for the foreign process, which must be making progress. */
struct error *lifelines_tie(int process, bool stands_for_job, const struct site *site,
                            const struct gate_pass *pass);

/* Says farewell. By now, whatever this job has sent to the processes that it is connected with has arrived.
 */
void lifelines_teardown(void);
