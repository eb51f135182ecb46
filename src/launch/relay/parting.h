/* parting.h - counting the nodes below that have no rank left outside MPI_Finalize.
 *
 * The count is by node and not by branch, so it holds when the tree heals and nodes say so again.
 */
#pragma once

#include "launch/protocol.h"

/* Also for nodes that are lost. With the last of those below, a FRAME_PARTED goes up. */
void parting_note(struct parted_nodes nodes);
