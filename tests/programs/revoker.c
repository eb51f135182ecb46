/* Revokes many communicators, and checks that every rank hears of each. Usage: revoker COUNT
 *
 * The last rank revokes the even ones, and all ranks revoke the odd ones. Each rank prints "ready" before
 * that, and "heard" after it. In between it waits for the file $REVOKER_START, if that is set.
 */
#include <mpi.h>

#include <mpi-ext.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static void await_revocation(MPI_Comm comm)
{
    int class = MPI_SUCCESS;
    MPI_Error_class(MPI_Recv(NULL, 0, MPI_INT, MPI_ANY_SOURCE, 0, comm, MPI_STATUS_IGNORE), &class);
    if (class != MPIX_ERR_REVOKED)
        MPI_Abort(MPI_COMM_WORLD, 2);
}

int main(int argc, char **argv)
{
    int rank = 0;
    int size = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    int count = (int)strtol(argv[1], NULL, 10);
    MPI_Comm *comms = calloc(count, sizeof(MPI_Comm));
    for (int i = 0; i < count; i++)
        MPI_Comm_dup(MPI_COMM_WORLD, &comms[i]);
    MPI_Barrier(MPI_COMM_WORLD);
    puts("ready");

    const char *start = getenv("REVOKER_START");
    while (start && access(start, F_OK) != 0)
        usleep(1000);
    for (int i = 0; i < count; i++) {
        if (rank == size - 1 || i % 2 == 1)
            MPIX_Comm_revoke(comms[i]);
    }
    for (int i = 0; i < count; i++) {
        await_revocation(comms[i]);
        MPI_Comm_free(&comms[i]);
    }
    free(comms);
    puts("heard");
    return MPI_Finalize();
}
