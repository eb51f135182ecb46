/* generalised.h - calling the functions of a generalised request. */
#pragma once

#include "abi.h"
#include "mpi/pt2pt/generalised.h"

struct generalised_callbacks generalised_callbacks_in(MPI_Grequest_query_function *query,
                                                      MPI_Grequest_free_function *release,
                                                      MPI_Grequest_cancel_function *cancel,
                                                      MPIX_Grequest_poll_function *poll,
                                                      MPIX_Grequest_wait_function *wait);

/* What a query function is given to fill in, and what the core makes of that afterwards. */
MPI_Status generalised_blank_status(void);
struct status generalised_status_in(const MPI_Status *status);
