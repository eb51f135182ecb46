/* agent.h - the process that runs one node's share of a job.
 *
 * It knows nothing but what arrives on its channel, and decides nothing about the job: it reports failures,
 * and ends its ranks when told to.
 *
 * Death: when the channel closes, for whatever reason, it kills everything below it and exits.
 */
#pragma once

_Noreturn void agent_run(int channel_fd);
