/* check.h - assertions for MPI test programs. A failed one says where, and ends the job. */
#pragma once

#include <mpi.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

#include "support/random.h"

#define CHECK(condition) check_equal(!!(condition), true, #condition, __FILE__, __LINE__)
#define CHECK_EQUAL(got, wanted) check_equal((long long)(got), (long long)(wanted), #got, __FILE__, __LINE__)
/* For a call on an object with MPI_ERRORS_RETURN. */
#define CHECK_CLASS(call, wanted) check_equal(class_of(call), wanted, #call, __FILE__, __LINE__)

static inline void check_equal(long long got, long long wanted, const char *what, const char *file, int line)
{
    if (got == wanted)
        return;
    fprintf(stderr, "%s:%d: %s is %lld, not %lld (SEED=%llu)\n", file, line, what, got, wanted,
            (unsigned long long)test_seed());
    _Exit(1);
}

static inline int class_of(int code)
{
    int class = MPI_SUCCESS;
    MPI_Error_class(code, &class);
    return class;
}

static inline int rank_in(MPI_Comm comm)
{
    int rank = -1;
    MPI_Comm_rank(comm, &rank);
    return rank;
}

static inline int size_of(MPI_Comm comm)
{
    int size = 0;
    MPI_Comm_size(comm, &size);
    return size;
}
