/* staging.h - hands the copies of array sections to the request that works on them. */
#pragma once

#include "fortran/sections.h"

void staging_attach(MPI_Request request, struct section *first, struct section *second);

/* For the buffers of a call that has succeeded. `second` may be NULL. */
static inline void staging_hand_over(MPI_Request request, struct section *first, struct section *second)
{
    if (first->manner == SECTION_STAGED || (second && second->manner == SECTION_STAGED))
        staging_attach(request, first, second);
}
