/* errors.h - calling the program's error handlers. */
#pragma once

#include "abi.h"
#include "mpi/errors/errhandler.h"

/* `function` is the MPI_X_errhandler_function of that kind of object. */
struct errhandler_callback errors_callback(enum object_kind kind, void (*function)(void));
