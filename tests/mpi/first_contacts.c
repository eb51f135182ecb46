/* Survivors that have never talked all write to each other at once, after each has lost its connections to
 * the dead. libfabric's TCP then mistakes new connections for old ones.
 *
 * No strict fabric: that TCP carries it, and Keel greets no peer on what it takes for a card.
 *
 * Run: -n 12 --survive
 */
#include "support/deaths.h"

enum { SURVIVORS = 8, MOST_RANKS = 12 };

static int rank;

static void swap_ranks_with(int first, int end)
{
    MPI_Request requests[MOST_RANKS][2];
    int heard[MOST_RANKS];
    for (int peer = first; peer < end; peer++) {
        MPI_Irecv(&heard[peer], 1, MPI_INT, peer, 0, MPI_COMM_WORLD, &requests[peer][0]);
        MPI_Isend(&rank, 1, MPI_INT, peer, 0, MPI_COMM_WORLD, &requests[peer][1]);
    }
    for (int peer = first; peer < end; peer++) {
        CHECK_CLASS(MPI_Waitall(2, requests[peer], MPI_STATUSES_IGNORE), MPI_SUCCESS);
        CHECK_EQUAL(heard[peer], peer);
    }
}

int main(void)
{
    MPI_Init(NULL, NULL);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    rank = rank_in(MPI_COMM_WORLD);
    int size = size_of(MPI_COMM_WORLD);
    for (int survivor = 0; rank >= SURVIVORS && survivor < SURVIVORS; survivor++)
        MPI_Ssend(NULL, 0, MPI_INT, survivor, 1, MPI_COMM_WORLD);
    die_if(rank >= SURVIVORS);

    for (int victim = SURVIVORS; victim < size; victim++)
        MPI_Recv(NULL, 0, MPI_INT, victim, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    for (int victim = SURVIVORS; victim < size; victim++)
        CHECK_CLASS(MPI_Recv(NULL, 0, MPI_INT, victim, 2, MPI_COMM_WORLD, MPI_STATUS_IGNORE),
                    MPIX_ERR_PROC_FAILED);
    swap_ranks_with(0, SURVIVORS);
    check_survivors(SURVIVORS);
    MPI_Finalize();
    return 0;
}
