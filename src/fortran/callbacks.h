/* callbacks.h - the program's Fortran procedures as callbacks.
 *
 * Reduction functions and error handlers need nothing here: C also passes all their arguments by address.
 */
#pragma once

#include "fortran/library.h"

/* The key's two callbacks are Fortran's, and its extra state is an integer. */
void callbacks_mark_key(int keyval, bool is_of_mpi_1);

int callbacks_register_datarep(__typeof__(MPI_Register_datarep) *call, const char *name, void *read,
                               void *write, void *extent, void *state);
int callbacks_register_datarep_c(__typeof__(MPI_Register_datarep_c) *call, const char *name, void *read,
                                 void *write, void *extent, void *state);
