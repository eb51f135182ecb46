/* One rank's revocation ends every member's pending and later calls on that communicator, and on no other.
 *
 * Run: -n 4
 * Run: -n 5 --survive
 */
#include <malloc.h>
#include <pthread.h>
#include <unistd.h>

#include "support/deaths.h"
#include "support/nodes.h"

enum { LARGE = 1 << 20, UNSENT_TAG = 9 };

static char buffer[LARGE];
static int rank, size;

static bool is_revoked(MPI_Comm comm)
{
    int flag = -1;
    MPIX_Comm_is_revoked(comm, &flag);
    return flag;
}

static MPI_Comm copy_of_world(void)
{
    MPI_Comm comm = MPI_COMM_NULL;
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    meet(comm);
    return comm;
}

static void check_works(MPI_Comm comm)
{
    int count = 1;
    CHECK_CLASS(MPI_Allreduce(MPI_IN_PLACE, &count, 1, MPI_INT, MPI_SUM, comm), MPI_SUCCESS);
    CHECK_EQUAL(count, size_of(comm));
    CHECK(!is_revoked(comm));
}

static void pending_requests_fail(void)
{
    MPI_Comm comm = copy_of_world();
    int next = (rank + 1) % size;
    int numbers[2];
    MPI_Request requests[4];
    MPI_Irecv(&numbers[0], 1, MPI_INT, next, UNSENT_TAG, comm, &requests[0]);
    MPI_Irecv(&numbers[1], 1, MPI_INT, MPI_ANY_SOURCE, UNSENT_TAG, comm, &requests[1]);
    MPI_Issend(&rank, 1, MPI_INT, next, 0, comm, &requests[2]);
    MPI_Isend(buffer, LARGE, MPI_CHAR, next, 0, comm, &requests[3]);
    meet(comm);
    if (rank == 1)
        MPIX_Comm_revoke(comm);
    for (int i = 0; i < 3; i++)
        CHECK_CLASS(MPI_Wait(&requests[i], MPI_STATUS_IGNORE), MPIX_ERR_REVOKED);
    /* The receiver may have buffered it meanwhile. */
    int outcome = class_of(MPI_Wait(&requests[3], MPI_STATUS_IGNORE));
    CHECK(outcome == MPIX_ERR_REVOKED || outcome == MPI_SUCCESS);
    MPI_Comm_free(&comm);
}

static void blocked_calls_fail(void)
{
    MPI_Comm comm = copy_of_world();
    if (rank == 0)
        MPIX_Comm_revoke(comm);
    else if (rank == 1)
        CHECK_CLASS(MPI_Probe(0, 0, comm, MPI_STATUS_IGNORE), MPIX_ERR_REVOKED);
    else if (rank == 2)
        CHECK_CLASS(MPI_Recv(buffer, 1, MPI_CHAR, 0, 0, comm, MPI_STATUS_IGNORE), MPIX_ERR_REVOKED);
    else
        CHECK_CLASS(MPI_Barrier(comm), MPIX_ERR_REVOKED);
    CHECK(is_revoked(comm));
    MPI_Comm_free(&comm);
}

static void later_calls_fail_but_for_agree_and_shrink(void)
{
    MPI_Comm comm = copy_of_world();
    if (rank >= size - 2)
        MPIX_Comm_revoke(comm);
    while (!is_revoked(comm))
        continue;
    int flag = 0;
    MPI_Comm other = MPI_COMM_NULL;
    CHECK_CLASS(MPI_Send(buffer, 1, MPI_CHAR, 0, 0, comm), MPIX_ERR_REVOKED);
    CHECK_CLASS(MPI_Recv(buffer, 1, MPI_CHAR, 0, 0, comm, MPI_STATUS_IGNORE), MPIX_ERR_REVOKED);
    CHECK_CLASS(MPI_Iprobe(MPI_ANY_SOURCE, 0, comm, &flag, MPI_STATUS_IGNORE), MPIX_ERR_REVOKED);
    CHECK_CLASS(MPI_Bcast(buffer, 1, MPI_CHAR, 0, comm), MPIX_ERR_REVOKED);
    CHECK_CLASS(MPI_Comm_dup(comm, &other), MPIX_ERR_REVOKED);
    CHECK_EQUAL(size_of(comm), size);

    flag = rank == 2 ? 5 : 7;
    CHECK_CLASS(MPIX_Comm_agree(comm, &flag), MPI_SUCCESS);
    CHECK_EQUAL(flag, 5);
    CHECK_CLASS(MPIX_Comm_shrink(comm, &other), MPI_SUCCESS);
    CHECK_EQUAL(rank_in(other), rank);
    check_works(other);
    MPI_Comm_free(&other);
    MPI_Comm_free(&comm);
}

static void siblings_and_parents_are_spared(void)
{
    int side = rank % 2;
    MPI_Comm half, inter;
    MPI_Comm_split(MPI_COMM_WORLD, side, 0, &half);
    MPI_Intercomm_create(half, 0, MPI_COMM_WORLD, 1 - side, 0, &inter);
    meet(inter);
    if (rank == 3) {
        MPIX_Comm_revoke(half);
        MPIX_Comm_revoke(inter);
    }
    CHECK_CLASS(MPI_Recv(buffer, 1, MPI_CHAR, 0, 0, inter, MPI_STATUS_IGNORE), MPIX_ERR_REVOKED);
    if (side == 1)
        CHECK_CLASS(MPI_Recv(buffer, 1, MPI_CHAR, 0, 0, half, MPI_STATUS_IGNORE), MPIX_ERR_REVOKED);
    check_works(MPI_COMM_WORLD);
    if (side == 0)
        check_works(half);
    MPI_Comm_free(&inter);
    MPI_Comm_free(&half);
}

static void *receive_in_vain(void *comm)
{
    char byte;
    CHECK_CLASS(MPI_Recv(&byte, 1, MPI_CHAR, 0, 0, *(MPI_Comm *)comm, MPI_STATUS_IGNORE), MPIX_ERR_REVOKED);
    return NULL;
}

static void other_threads_are_woken(void)
{
    MPI_Comm comm = copy_of_world();
    pthread_t thread;
    CHECK_EQUAL(pthread_create(&thread, NULL, receive_in_vain, &comm), 0);
    meet(comm);
    if (rank == 0)
        MPIX_Comm_revoke(comm);
    pthread_join(thread, NULL);
    MPI_Comm_free(&comm);
}

static void messages_that_come_too_late_are_not_kept(void)
{
    enum { ROUNDS = 40, MESSAGES = 8, BYTES = 4000 };
    size_t before = 0;
    for (int round = 0; round <= ROUNDS; round++) {
        MPI_Comm comm = copy_of_world();
        if (rank == 0) {
            usleep(1000); /* so that they are on their way */
            MPIX_Comm_revoke(comm);
        }
        for (int i = 0; i < MESSAGES && rank == 1; i++)
            MPI_Send(buffer, BYTES, MPI_CHAR, 0, 0, comm);
        MPI_Comm_free(&comm);
        meet(MPI_COMM_WORLD);
        before = round == 0 ? mallinfo2().uordblks : before;
    }
    size_t after = mallinfo2().uordblks;
    CHECK(uses_network() || after < before + ROUNDS * MESSAGES * BYTES / 8);
}

int main(int argc, char **argv)
{
    int provided;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    rank = rank_in(MPI_COMM_WORLD);
    size = size_of(MPI_COMM_WORLD);

    pending_requests_fail();
    blocked_calls_fail();
    later_calls_fail_but_for_agree_and_shrink();
    siblings_and_parents_are_spared();
    other_threads_are_woken();
    messages_that_come_too_late_are_not_kept();

    /* MPI_Finalize must not need the world. */
    meet(MPI_COMM_WORLD);
    if (rank == 0)
        MPIX_Comm_revoke(MPI_COMM_WORLD);
    check_survivors(size);
    CHECK_EQUAL(MPI_Finalize(), MPI_SUCCESS);
}
