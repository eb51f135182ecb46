/* Waits on a window. Rank 0 takes the lock of rank 1, and rank 2 asks for it while rank 1 is in a barrier.
 *
 *     deadlock   rank 0 joins the barrier without unlocking
 *     reading    rank 0 unlocks once it has read a line
 */
#include <mpi.h>
#include <stdio.h>
#include <string.h>

int main(int count, char **words)
{
    int rank = 0, cell = 0;
    MPI_Win win = MPI_WIN_NULL;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Win_create(&cell, sizeof cell, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &win);
    MPI_Win_set_name(win, "ledger");
    if (rank == 0)
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 1, 0, win);
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 0 && count > 1 && strcmp(words[1], "reading") == 0) {
        puts("ready");
        fflush(stdout);
        getchar();
        MPI_Win_unlock(1, win);
    } else if (rank == 2) {
        MPI_Win_lock(MPI_LOCK_SHARED, 1, 0, win);
        MPI_Win_unlock(1, win);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Win_free(&win);
    MPI_Finalize();
    return 0;
}
