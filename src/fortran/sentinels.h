/* sentinels.h - MPI_IN_PLACE and its like, which in Fortran are variables known by their addresses.
 *
 * mpif.h and the module mpi have them in common blocks, of which a program usually brings its own copy; the
 * loader then points this library at that one. mpi_f08 has module variables.
 */
#pragma once

#include "fortran/library.h"

#define COMMON_BLOCK __attribute__((visibility("default"), aligned(16)))

extern COMMON_BLOCK struct mpipriv1 {
    int bottom, in_place;
    MPI_Status status_ignore;
} mpipriv1_;

extern COMMON_BLOCK struct mpipriv2 {
    MPI_Status statuses_ignore;
    int error_codes_ignore;
} mpipriv2_;

extern COMMON_BLOCK struct mpiprivc {
    char argvs_null, argv_null;
} mpiprivc_;

extern COMMON_BLOCK int unweighted __asm__("mpifcmb5_");
extern COMMON_BLOCK int weights_empty __asm__("mpifcmb9_");
extern COMMON_BLOCK int buffer_automatic __asm__("mpifcmba_");

extern EXPORTED int MPIR_F08_MPI_BOTTOM, MPIR_F08_MPI_IN_PLACE;
extern EXPORTED MPI_F08_status MPIR_F08_MPI_STATUS_IGNORE_OBJ, MPIR_F08_MPI_STATUSES_IGNORE_OBJ;
extern EXPORTED int f08_buffer_automatic __asm__("__mpi_f08_link_constants_MOD_mpi_buffer_automatic");
extern EXPORTED int f08_error_codes_ignore __asm__("__mpi_f08_link_constants_MOD_mpi_errcodes_ignore");
extern EXPORTED int f08_unweighted __asm__("__mpi_f08_link_constants_MOD_mpi_unweighted");
extern EXPORTED int f08_weights_empty __asm__("__mpi_f08_link_constants_MOD_mpi_weights_empty");
extern EXPORTED char f08_argv_null __asm__("__mpi_f08_link_constants_MOD_mpi_argv_null");
extern EXPORTED char f08_argvs_null __asm__("__mpi_f08_link_constants_MOD_mpi_argvs_null");

/* Each gives C's constant for a sentinel of either kind, and otherwise its argument. */
void *sentinel_address(void *address);
MPI_Status *sentinel_status(void *status);
int *sentinel_weights(int *weights);
int *sentinel_error_codes(int *codes);

bool sentinel_is_no_arguments(const char *arguments);
