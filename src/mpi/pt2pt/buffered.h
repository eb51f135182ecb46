/* buffered.h - sends that copy their message into the buffer that the program attached. */
#pragma once

#include "datatype/buffer.h"
#include "mpi/comm/comm.h"

struct error *buffered_send(const struct buffer *data, int dest, int tag, struct comm *comm);
