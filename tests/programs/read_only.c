/* Rank 0 sends rank 1 a long message from memory that is mapped read-only. */
#include <mpi.h>
#include <string.h>
#include <sys/mman.h>

enum { BYTES = 1 << 20 };

int main(int argc, char **argv)
{
    int rank = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    char *data = mmap(NULL, BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (data == MAP_FAILED)
        return 1;
    if (rank == 0) {
        memset(data, 'r', BYTES);
        if (mprotect(data, BYTES, PROT_READ) != 0)
            return 1;
        MPI_Send(data, BYTES, MPI_CHAR, 1, 0, MPI_COMM_WORLD);
    } else {
        MPI_Recv(data, BYTES, MPI_CHAR, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
    for (int i = 0; i < BYTES; i++)
        if (data[i] != 'r')
            return 1;
    return MPI_Finalize();
}
