#include "fortran/sentinels.h"

/* The common blocks themselves come with the module mpi. */

__attribute__((constructor)) static void show_sentinels_to_c(void)
{
    MPI_F_STATUS_IGNORE = (MPI_Fint *)&mpipriv1_.status_ignore;
    MPI_F_STATUSES_IGNORE = (MPI_Fint *)&mpipriv2_.statuses_ignore;
    MPI_F08_STATUS_IGNORE = &MPIR_F08_MPI_STATUS_IGNORE_OBJ;
    MPI_F08_STATUSES_IGNORE = &MPIR_F08_MPI_STATUSES_IGNORE_OBJ;
}

void *sentinel_address(void *address)
{
    if (address == &mpipriv1_.in_place || address == &MPIR_F08_MPI_IN_PLACE)
        return MPI_IN_PLACE;
    if (address == &mpipriv1_.bottom || address == &MPIR_F08_MPI_BOTTOM)
        return MPI_BOTTOM;
    if (address == &buffer_automatic || address == &f08_buffer_automatic)
        return MPI_BUFFER_AUTOMATIC;
    return address;
}

/* Programs mix up the one for a status with that for an array, which in C are the same. */
MPI_Status *sentinel_status(void *status)
{
    bool is_ignored = status == &mpipriv1_.status_ignore || status == &mpipriv2_.statuses_ignore ||
                      status == &MPIR_F08_MPI_STATUS_IGNORE_OBJ ||
                      status == &MPIR_F08_MPI_STATUSES_IGNORE_OBJ;
    return is_ignored ? MPI_STATUS_IGNORE : status;
}

int *sentinel_weights(int *weights)
{
    if (weights == &unweighted || weights == &f08_unweighted)
        return MPI_UNWEIGHTED;
    if (weights == &weights_empty || weights == &f08_weights_empty)
        return MPI_WEIGHTS_EMPTY;
    return weights;
}

int *sentinel_error_codes(int *codes)
{
    bool is_ignored = codes == &mpipriv2_.error_codes_ignore || codes == &f08_error_codes_ignore;
    return is_ignored ? MPI_ERRCODES_IGNORE : codes;
}

bool sentinel_is_no_arguments(const char *arguments)
{
    return arguments == &mpiprivc_.argv_null || arguments == &mpiprivc_.argvs_null ||
           arguments == &f08_argv_null || arguments == &f08_argvs_null;
}
