/* wrapper.h - all that the generated wrappers use. */
#pragma once

#include <stdint.h>
#include <stdlib.h>

#include "api/mpich/languages.h"
#include "fortran/callbacks.h"
#include "fortran/sections.h"
#include "fortran/sentinels.h"
#include "fortran/staging.h"
#include "fortran/strings.h"

/* Where the program called the wrapper that this thread is in. */
extern _Thread_local const void *fortran_caller __attribute__((tls_model("initial-exec")));

/* For RELEASED_BY(), on any pointer from malloc(). */
static inline void release(void *pointer)
{
    free(*(void **)pointer);
}

/* For the indices of requests. */
void count_from_one(int *indices, int count);

MPI_Aint *widen(const int *numbers, int count);
bool is_root(MPI_Comm comm, int root);
