/* conversions.h - between the forms that a handle or a status takes in C and in Fortran. */
#pragma once

#include <string.h>

#include "api/binding/call.h"

/* A handle is the same number in every form. */
static inline uintptr_t conversion_none(uintptr_t handle)
{
    return handle;
}

#ifdef ABI_IS_MPICH
static inline bool conversion_is_status(const void *status)
{
    return status && status != ABI_STATUS_IGNORE && status != MPI_F_STATUS_IGNORE &&
           status != MPI_F_STATUSES_IGNORE && status != MPI_F08_STATUS_IGNORE &&
           status != MPI_F08_STATUSES_IGNORE;
}

/* A status has the same layout in every form. */
static inline struct error *conversion_copy_status(const void *from, void *to)
{
    if (!conversion_is_status(from) || !conversion_is_status(to))
        return error_new(MPI_ERR_ARG, "a null pointer or MPI_STATUS_IGNORE cannot be converted");
    memmove(to, from, sizeof(MPI_Status));
    return NULL;
}

static inline void conversion_abi_version(int *major, int *minor)
{
    *major = *minor = -1; /* not the standard ABI */
}
#else
static inline void conversion_abi_version(int *major, int *minor)
{
    *major = MPI_ABI_VERSION;
    *minor = MPI_ABI_SUBVERSION;
}
#endif
