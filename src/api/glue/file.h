/* file.h - what the bindings of files need: modes, Fortran's handles, and data representations. */
#pragma once

#include "api/binding/handles.h"
#include "mpi/file/file.h"

/* Negative if the mode has unknown bits. */
int file_mode_from_abi(int mode);
int file_mode_to_abi(int mode);

/* The file, or file_null() if the handle is null or no file's. */
void *file_guard(MPI_File handle);

struct error *file_register_datarep(const char *name, MPI_Datarep_conversion_function *read,
                                    MPI_Datarep_conversion_function *write,
                                    MPI_Datarep_extent_function *extent, void *state);
struct error *file_register_large_datarep(const char *name, MPI_Datarep_conversion_function_c *read,
                                          MPI_Datarep_conversion_function_c *write,
                                          MPI_Datarep_extent_function *extent, void *state);
