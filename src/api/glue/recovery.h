/* recovery.h - handing the program a communicator that is made after the call has returned. */
#pragma once

#include "mpi/comm/comm.h"

/* `place` is an MPI_Comm. */
void recovery_store_comm(void *place, struct comm *comm);
