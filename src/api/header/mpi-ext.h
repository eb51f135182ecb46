/* mpi-ext.h - for programs written to Open MPI's fault tolerance. Keel's mpi.h declares the MPIX_ names
 * itself, as MPICH's does; this adds the other spellings. */
#ifndef KEEL_MPI_EXT_H
#define KEEL_MPI_EXT_H

#include "mpi.h"

#define OMPI_HAVE_MPI_EXT_FTMPI 1

#define MPI_ERR_PROC_FAILED MPIX_ERR_PROC_FAILED
#define MPI_ERR_PROC_FAILED_PENDING MPIX_ERR_PROC_FAILED_PENDING
#define MPI_ERR_REVOKED MPIX_ERR_REVOKED
#define MPI_FT MPIX_FT

#endif
