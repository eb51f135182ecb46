/* MPI_Finalize returns on every rank, although the first to leave owes more answers than its link has room
 * for.
 *
 * Run: -n 2 KEEL_UNEXPECTED_BYTES=64K
 */
#include "support/check.h"

enum { SENDS = 20000 };

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    if (rank_in(MPI_COMM_WORLD) == 0) {
        for (int i = 0; i < SENDS; i++) {
            MPI_Request request;
            MPI_Isend(NULL, 0, MPI_INT, 1, i, MPI_COMM_WORLD, &request);
            MPI_Request_free(&request);
        }
    } else {
        MPI_Probe(0, SENDS - 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        for (int i = 0; i < SENDS; i++) {
            MPI_Status status;
            MPI_Recv(NULL, 0, MPI_INT, 0, MPI_ANY_TAG, MPI_COMM_WORLD, &status);
            CHECK_EQUAL(status.MPI_TAG, i);
        }
    }
    MPI_Finalize();
}
