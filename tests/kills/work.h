/* work.h - the kinds of work amid which a rank dies.
 *
 * Each function is one step, for which all members pass equal dice. It checks all data of calls that say
 * they have succeeded, and returns the first error.
 */
#pragma once

#include "support/check.h"

int work_short_messages(MPI_Comm comm, struct random dice);
int work_long_messages(MPI_Comm comm, struct random dice);
int work_parked_messages(MPI_Comm comm, struct random dice);
int work_epochs(MPI_Comm comm, struct random dice);

/* A place at which a fuse may be lit. */
void work_pass_point(void);

/* All ranks of a job use the same handler, on communicators and windows. */
extern MPI_Errhandler work_errhandler;

static inline int first_error(int earlier, int later)
{
    return earlier != MPI_SUCCESS ? earlier : later;
}
