/* Makes the fatal mistake that its argument names, on rank 0. The other ranks wait for it. */
#include <mpi.h>
#include <stdbool.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

/* Rank 0 has no memory for the scan, and is slow to wait for it. */
static void scan_in_want(bool is_in_want)
{
    enum { COUNT = 1 << 18 };
    static int numbers[COUNT], sums[COUNT];
    MPI_Request request;
    MPI_Barrier(MPI_COMM_WORLD);
    if (is_in_want)
        setrlimit(RLIMIT_DATA, &(struct rlimit){1, 1});
    MPI_Iscan(numbers, sums, COUNT, MPI_INT, MPI_SUM, MPI_COMM_WORLD, &request);
    if (is_in_want)
        sleep(30);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void make_mistake(const char *mistake)
{
    int data = 0;
    if (strcmp(mistake, "abort-handler") == 0)
        MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_ABORT);
    if (strcmp(mistake, "rank") == 0 || strcmp(mistake, "abort-handler") == 0)
        MPI_Send(&data, 1, MPI_INT, 7, 5, MPI_COMM_WORLD);
    if (strcmp(mistake, "tag") == 0)
        MPI_Send(&data, 1, MPI_INT, 0, (int)3000000000U, MPI_COMM_WORLD);
    if (strcmp(mistake, "count") == 0)
        MPI_Send(&data, (int)3000000000U, MPI_BYTE, 0, 0, MPI_COMM_WORLD);
    if (strcmp(mistake, "window") == 0)
        MPI_Win_fence(0, MPI_WIN_NULL);
    if (strcmp(mistake, "raised") == 0)
        MPI_Comm_call_errhandler(MPI_COMM_WORLD, MPI_ERR_DIMS);
}

int main(int argc, char **argv)
{
    const char *mistake = argv[1];
    int rank;
    if (strcmp(mistake, "early") != 0)
        MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (strcmp(mistake, "scratch") == 0)
        scan_in_want(rank == 0);
    if (rank == 0)
        make_mistake(mistake);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Finalize();
    if (strcmp(mistake, "late") == 0)
        MPI_Barrier(MPI_COMM_WORLD);
    return 0;
}
