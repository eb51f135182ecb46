/* ties.h - taking up with processes of other jobs, and parting from them.
 *
 * Jobs share no last barrier. Instead, a process that leaves makes sure that all it has sent has arrived: in
 * MPI_Comm_disconnect, or else in MPI_Finalize. After that, nobody needs anything more from it.
 */
#pragma once

#include "base/ranks.h"
#include "msg/peer.h"
#include "transport/jobs.h"

/* Makes a rank of another job reachable at an address on the open network, and returns its process number.
 * It may be known already. */
int ties_admit(struct other_job *other, int rank, const void *address, int address_bytes);

/* Returns when each foreign member has answered a packet, or is gone. */
void ties_greet(const struct ranks *members);

/* Returns when the sends in a communicator's contexts have ended, and its foreign `members` have all that
 * this process has sent them. Those must be making progress, or be gone. */
void ties_settle(uint64_t context, const struct ranks *members);

/* MPI_Finalize does not wait for a foreign process that has been released, unless a new communicator has
 * bound it again. */
void ties_release(int process);
void ties_bind(const struct ranks *members);

/* For MPI_Finalize: settles with every foreign process that has not been released. */
void ties_settle_all(void);

/* PACKET_CALL and PACKET_ECHO. */
void ties_on_note(struct peer *peer, const struct note *note);
