/* A job that works until it loses ranks, shrinks until it works again, and says who is left.
 *
 * Each rank holds a lock on a file in the working directory, which shows across hosts whether it still runs.
 */
#include <fcntl.h>
#include <mpi.h>
#include <stdio.h>
#include <sys/file.h>
#include <unistd.h>

#include <mpi-ext.h>

enum { PAUSE_MICROSECONDS = 20000 };

/* False if another holds it. */
static int take_lock(int rank, int kind)
{
    char name[32];
    snprintf(name, sizeof name, "lock-%d", rank);
    return flock(open(name, O_RDWR | O_CREAT, 0600), kind | LOCK_NB) == 0;
}

static int count_running(int size)
{
    int count = 0;
    for (int rank = 0; rank < size; rank++)
        count += !take_lock(rank, LOCK_SH);
    return count;
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm comm = MPI_COMM_WORLD;
    MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
    int rank = 0;
    int size = 0;
    MPI_Comm_rank(comm, &rank);
    MPI_Comm_size(comm, &size);
    take_lock(rank, LOCK_EX);
    MPI_Barrier(comm);
    puts("ready");
    fflush(stdout);
    while (MPI_Barrier(comm) == MPI_SUCCESS)
        usleep(PAUSE_MICROSECONDS);

    int running = 0;
    int sum = 0;
    for (int is_whole = 0; !is_whole;) {
        MPIX_Comm_revoke(comm);
        MPIX_Comm_shrink(comm, &comm);
        running = count_running(size);
        is_whole = MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, comm) == MPI_SUCCESS;
        MPIX_Comm_agree(comm, &is_whole);
    }
    int left = 0;
    MPI_Comm_size(comm, &left);
    printf("%d of %d: sum %d, %d running\n", rank, left, sum, running);
    MPI_Finalize();
    return 0;
}
