/* errors.h - calling the program's error handlers. */
#pragma once

#include "abi.h"
#include "mpi/errors/errhandler.h"

struct errhandler_callback errors_comm_callback(MPI_Comm_errhandler_function *function);
