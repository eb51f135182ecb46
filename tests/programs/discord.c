/* discord MODE - rank 0 makes another collective call than the rest, and then stays out of MPI, so that only
 * its messages can give it away. In the mode "late" all agree, but some are far ahead. In "crossed"
 * they differ only in the order of a blocking and a nonblocking call. For 4 ranks. */
#include <string.h>
#include <unistd.h>

#include "support/check.h"

static void run_late(int rank)
{
    enum { CALLS = 6 };
    int values[CALLS] = {0};
    MPI_Request requests[CALLS + 1];
    if (rank == 3)
        usleep(500000);
    MPI_Ibarrier(MPI_COMM_WORLD, &requests[CALLS]);
    for (int i = 0; i < CALLS; i++) {
        values[i] = rank;
        MPI_Ibcast(&values[i], 1, MPI_INT, i % 4, MPI_COMM_WORLD, &requests[i]);
    }
    int sum = 0;
    MPI_Reduce(&rank, &sum, 1, MPI_INT, MPI_SUM, 0, MPI_COMM_WORLD);
    for (int i = 0; i <= CALLS; i++)
        MPI_Wait(&requests[i], MPI_STATUS_IGNORE);
    for (int i = 0; i < CALLS; i++)
        CHECK_EQUAL(values[i], i % 4);
    CHECK_EQUAL(sum, rank == 0 ? 6 : 0);
}

static void run_crossed(int rank)
{
    int sum = 0;
    MPI_Request request;
    if (rank == 0) {
        MPI_Iallreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD, &request);
        MPI_Barrier(MPI_COMM_WORLD);
    } else {
        MPI_Barrier(MPI_COMM_WORLD);
        MPI_Iallreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD, &request);
    }
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    CHECK_EQUAL(sum, 6);
}

static void lead(const char *mode)
{
    int value = 0;
    MPI_Request request;
    if (strcmp(mode, "polling") == 0) {
        MPI_Ibcast(&value, 1, MPI_INT, 0, MPI_COMM_WORLD, &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    } else {
        MPI_Bcast(&value, 1, MPI_INT, 0, MPI_COMM_WORLD);
    }
}

static void disagree(const char *mode)
{
    int value = 0;
    if (strcmp(mode, "kind") == 0) {
        MPI_Barrier(MPI_COMM_WORLD);
    } else if (strcmp(mode, "root") == 0) {
        if (rank_in(MPI_COMM_WORLD) == 2)
            MPI_Bcast(&value, 1, MPI_INT, 3, MPI_COMM_WORLD);
    } else {
        MPI_Request request = MPI_REQUEST_NULL;
        MPI_Ibarrier(MPI_COMM_WORLD, &request);
        for (int is_done = false; !is_done;)
            MPI_Test(&request, &is_done, MPI_STATUS_IGNORE);
    }
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    CHECK_EQUAL(argc, 2);
    int rank = rank_in(MPI_COMM_WORLD);
    if (strcmp(argv[1], "late") == 0) {
        run_late(rank);
        return MPI_Finalize();
    }
    if (strcmp(argv[1], "crossed") == 0) {
        run_crossed(rank);
        return MPI_Finalize();
    }
    if (rank == 0)
        lead(argv[1]);
    else
        disagree(argv[1]);
    pause();
}
