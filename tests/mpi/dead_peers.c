/* What point-to-point calls do about a dead rank. In each case the highest rank that is left dies.
 *
 * Run: -n 9 --survive
 */
#include <pthread.h>
#include <string.h>
#include <unistd.h>

#include "support/deaths.h"

enum { LARGEST = 4 << 20, UNSENT_TAG = 9 };

static const int SIZES[] = {0, 8, 2000, 40000, 300000, LARGEST};
enum { SIZE_COUNT = sizeof SIZES / sizeof *SIZES };

static char outgoing[LARGEST], incoming[SIZE_COUNT][LARGEST];
static MPI_Comm comm;
static int rank, victim;

/* Not before all ranks have got here. */
static void let_victim_die(void)
{
    meet(comm);
    die_if(rank == victim);
}

static void pending_and_later_transfers_of_any_size_fail(void)
{
    MPI_Request sends[SIZE_COUNT], receives[SIZE_COUNT];
    for (int i = 0; i < SIZE_COUNT && rank != victim; i++) {
        MPI_Issend(outgoing, SIZES[i], MPI_CHAR, victim, 0, comm, &sends[i]);
        MPI_Irecv(incoming[i], SIZES[i], MPI_CHAR, victim, 0, comm, &receives[i]);
    }
    MPI_Request unready;
    MPI_Psend_init(outgoing, 2, 1, MPI_CHAR, victim, 0, comm, MPI_INFO_NULL, &unready);
    MPI_Start(&unready);
    let_victim_die();
    CHECK_CLASS(MPI_Wait(&unready, MPI_STATUS_IGNORE), MPIX_ERR_PROC_FAILED);
    MPI_Request_free(&unready);
    for (int i = 0; i < SIZE_COUNT; i++) {
        CHECK_CLASS(MPI_Wait(&sends[i], MPI_STATUS_IGNORE), MPIX_ERR_PROC_FAILED);
        CHECK_CLASS(MPI_Wait(&receives[i], MPI_STATUS_IGNORE), MPIX_ERR_PROC_FAILED);
        CHECK_CLASS(MPI_Send(outgoing, SIZES[i], MPI_CHAR, victim, 0, comm), MPIX_ERR_PROC_FAILED);
        CHECK_CLASS(MPI_Recv(incoming[i], SIZES[i], MPI_CHAR, victim, 0, comm, MPI_STATUS_IGNORE),
                    MPIX_ERR_PROC_FAILED);
    }
}

static void last_words_arrive_whole_or_fail(void)
{
    MPI_Request request;
    for (int i = 0; i < SIZE_COUNT && rank == victim; i++)
        MPI_Isend(outgoing, SIZES[i], MPI_CHAR, 0, i, comm, &request);
    die_if(rank == victim);
    for (int i = 0; i < SIZE_COUNT && rank == 0; i++) {
        int outcome = class_of(MPI_Recv(incoming[i], SIZES[i], MPI_CHAR, victim, i, comm, MPI_STATUS_IGNORE));
        CHECK(outcome == MPI_SUCCESS || outcome == MPIX_ERR_PROC_FAILED);
        CHECK(outcome != MPI_SUCCESS || memcmp(incoming[i], outgoing, SIZES[i]) == 0);
    }
}

/* Rank 0 idles between the death and the receive, which is when a rank fetches what waits for it. */
static void a_claimed_message_arrives_whole_or_fails(void)
{
    enum { IDLE_MICROSECONDS = 50000 };
    MPI_Request request;
    MPI_Message message;
    if (rank == victim)
        MPI_Isend(outgoing, LARGEST, MPI_CHAR, 0, 0, comm, &request);
    if (rank == 0)
        CHECK_CLASS(MPI_Mprobe(victim, 0, comm, &message, MPI_STATUS_IGNORE), MPI_SUCCESS);
    let_victim_die();
    await_failures(comm, 1);
    if (rank == 1)
        usleep(IDLE_MICROSECONDS);
    meet(comm);
    if (rank != 0)
        return;
    memset(incoming[0], 0, LARGEST);
    int outcome = class_of(MPI_Mrecv(incoming[0], LARGEST, MPI_CHAR, &message, MPI_STATUS_IGNORE));
    CHECK(outcome == MPI_SUCCESS || outcome == MPIX_ERR_PROC_FAILED);
    CHECK(outcome != MPI_SUCCESS || memcmp(incoming[0], outgoing, LARGEST) == 0);
}

static void a_wildcard_receive_stays_posted_and_works_once_acknowledged(void)
{
    int sender = -1;
    int flag = 0;
    MPI_Request request;
    MPI_Irecv(&sender, 1, MPI_INT, MPI_ANY_SOURCE, 0, comm, &request);
    let_victim_die();
    CHECK_CLASS(MPI_Wait(&request, MPI_STATUS_IGNORE), MPIX_ERR_PROC_FAILED_PENDING);
    CHECK_CLASS(MPI_Test(&request, &flag, MPI_STATUS_IGNORE), MPIX_ERR_PROC_FAILED_PENDING);
    CHECK(!flag && request != MPI_REQUEST_NULL);
    CHECK_CLASS(MPI_Recv(&flag, 1, MPI_INT, MPI_ANY_SOURCE, UNSENT_TAG, comm, MPI_STATUS_IGNORE),
                MPIX_ERR_PROC_FAILED);

    MPIX_Comm_failure_ack(comm);
    CHECK_CLASS(MPI_Test(&request, &flag, MPI_STATUS_IGNORE), MPI_SUCCESS);
    meet(comm);
    CHECK_CLASS(MPI_Send(&rank, 1, MPI_INT, (rank + 1) % victim, 0, comm), MPI_SUCCESS);
    CHECK_CLASS(MPI_Wait(&request, MPI_STATUS_IGNORE), MPI_SUCCESS);
    CHECK_EQUAL(sender, (rank + victim - 1) % victim);
    CHECK_CLASS(MPI_Barrier(comm), MPIX_ERR_PROC_FAILED);
}

static void waitall_tells_each_outcome(void)
{
    enum { FROM_SELF, FROM_VICTIM, FROM_ANYONE, COUNT };
    int numbers[COUNT];
    MPI_Request requests[COUNT];
    MPI_Status statuses[COUNT];
    MPI_Irecv(&numbers[FROM_SELF], 1, MPI_INT, rank, 0, comm, &requests[FROM_SELF]);
    MPI_Irecv(&numbers[FROM_VICTIM], 1, MPI_INT, victim, UNSENT_TAG, comm, &requests[FROM_VICTIM]);
    MPI_Irecv(&numbers[FROM_ANYONE], 1, MPI_INT, MPI_ANY_SOURCE, UNSENT_TAG, comm, &requests[FROM_ANYONE]);
    MPI_Ssend(&rank, 1, MPI_INT, rank, 0, comm);
    let_victim_die();
    CHECK_CLASS(MPI_Waitall(COUNT, requests, statuses), MPI_ERR_IN_STATUS);
    CHECK_CLASS(statuses[FROM_SELF].MPI_ERROR, MPI_SUCCESS);
    CHECK_CLASS(statuses[FROM_VICTIM].MPI_ERROR, MPIX_ERR_PROC_FAILED);
    CHECK_CLASS(statuses[FROM_ANYONE].MPI_ERROR, MPIX_ERR_PROC_FAILED_PENDING);

    int flag = 1;
    CHECK_CLASS(MPI_Testall(COUNT, requests, &flag, statuses), MPI_ERR_IN_STATUS);
    CHECK(!flag);

    int index = -1;
    CHECK_CLASS(MPI_Waitany(COUNT, requests, &index, MPI_STATUS_IGNORE), MPIX_ERR_PROC_FAILED_PENDING);
    CHECK_EQUAL(index, FROM_ANYONE);
    MPI_Cancel(&requests[FROM_ANYONE]);
    CHECK_CLASS(MPI_Wait(&requests[FROM_ANYONE], MPI_STATUS_IGNORE), MPI_SUCCESS);
}

static void probes_fail(void)
{
    int flag = 0;
    MPI_Message message;
    let_victim_die();
    CHECK_CLASS(MPI_Probe(rank % 2 ? victim : MPI_ANY_SOURCE, 0, comm, MPI_STATUS_IGNORE),
                MPIX_ERR_PROC_FAILED);
    CHECK_CLASS(MPI_Mprobe(victim, 0, comm, &message, MPI_STATUS_IGNORE), MPIX_ERR_PROC_FAILED);
    CHECK_CLASS(MPI_Iprobe(victim, 0, comm, &flag, MPI_STATUS_IGNORE), MPIX_ERR_PROC_FAILED);
    MPIX_Comm_failure_ack(comm);
    CHECK_CLASS(MPI_Iprobe(MPI_ANY_SOURCE, 0, comm, &flag, MPI_STATUS_IGNORE), MPI_SUCCESS);
    CHECK(!flag);
}

static void *receive_from_victim(void *unused)
{
    char byte;
    CHECK_CLASS(MPI_Recv(&byte, 1, MPI_CHAR, victim, 0, comm, MPI_STATUS_IGNORE), MPIX_ERR_PROC_FAILED);
    return unused;
}

static void every_waiting_thread_is_woken(void)
{
    pthread_t threads[2];
    for (int i = 0; i < 2; i++)
        CHECK_EQUAL(pthread_create(&threads[i], NULL, receive_from_victim, NULL), 0);
    let_victim_die();
    for (int i = 0; i < 2; i++)
        pthread_join(threads[i], NULL);
}

static void play(void (*scene)(void))
{
    CHECK_CLASS(MPIX_Comm_shrink(MPI_COMM_WORLD, &comm), MPI_SUCCESS);
    CHECK_EQUAL(size_of(comm), victim--);
    scene();
    await_failures(comm, 1);
    MPI_Comm_free(&comm);
}

int main(int argc, char **argv)
{
    int provided;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    rank = rank_in(MPI_COMM_WORLD);
    victim = size_of(MPI_COMM_WORLD);
    for (int i = 0; i < LARGEST; i++)
        outgoing[i] = (char)(1 + i % 101);

    play(pending_and_later_transfers_of_any_size_fail);
    play(last_words_arrive_whole_or_fail);
    play(a_claimed_message_arrives_whole_or_fails);
    play(a_wildcard_receive_stays_posted_and_works_once_acknowledged);
    play(waitall_tells_each_outcome);
    play(probes_fail);
    play(every_waiting_thread_is_woken);
    check_survivors(victim);
    MPI_Finalize();
}
