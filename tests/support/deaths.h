/* deaths.h - for MPI test programs in which ranks die. */
#pragma once

#include <mpi-ext.h>
#include <signal.h>

#include "support/check.h"

static inline void die_if(bool is_victim)
{
    if (is_victim)
        raise(SIGKILL);
}

/* Returns once all members have called it, whatever has died or been revoked. */
static inline void meet(MPI_Comm comm)
{
    int flag = 1;
    MPIX_Comm_agree(comm, &flag);
}

/* Frees the group. */
static inline int count_of(MPI_Group group)
{
    int count = 0;
    MPI_Group_size(group, &count);
    MPI_Group_free(&group);
    return count;
}

static inline MPI_Group failed_in(MPI_Comm comm)
{
    MPI_Group failed = MPI_GROUP_NULL;
    CHECK_CLASS(MPIX_Comm_get_failed(comm, &failed), MPI_SUCCESS);
    return failed;
}

static inline void await_failures(MPI_Comm comm, int count)
{
    while (count_of(failed_in(comm)) < count)
        continue;
}

/* A failed check or a crash is only one more death to the launcher. Here it fails all the other ranks too. */
static inline void check_survivors(int count)
{
    MPI_Comm survivors = MPI_COMM_NULL;
    CHECK_CLASS(MPIX_Comm_shrink(MPI_COMM_WORLD, &survivors), MPI_SUCCESS);
    CHECK_EQUAL(size_of(survivors), count);
    MPI_Comm_free(&survivors);
}
