/* Agreeing and shrinking when nobody dies. AGREEMENTS=1000000 makes the check of memory a long one.
 *
 * Run: -n 1
 * Run: -n 7
 * Run: -n 3 KEEL_UNEXPECTED_BYTES=4K
 */
#include <malloc.h>
#include <pthread.h>

#include "support/deaths.h"
#include "support/members.h"
#include "support/nodes.h"

static int rank, size;

static int flag_of(int process, int round)
{
    return ~(1 << (process + round) % 31);
}

static int flag_of_all(int first, int stride, int round)
{
    int flag = ~0;
    for (int process = first; process < size; process += stride)
        flag &= flag_of(process, round);
    return flag;
}

static void check_agreement(MPI_Comm comm, int first, int stride, int round)
{
    int flag = flag_of(rank, round);
    CHECK_CLASS(MPIX_Comm_agree(comm, &flag), MPI_SUCCESS);
    CHECK_EQUAL(flag, flag_of_all(first, stride, round));
}

static struct members every_nth(int first, int stride)
{
    struct members members = {0};
    for (int process = first; process < size; process += stride)
        members_add(&members, process);
    return members;
}

static void nobody_has_failed_and_the_job_would_not_survive_it(void)
{
    int *survives = NULL;
    int is_set = 0;
    MPI_Comm_get_attr(MPI_COMM_WORLD, MPIX_FT, (void *)&survives, &is_set);
    CHECK(is_set && !*survives);

    int acknowledged = -1;
    PMPIX_Comm_ack_failed(MPI_COMM_WORLD, size, &acknowledged);
    CHECK_EQUAL(acknowledged, 0);
    CHECK_EQUAL(count_of(failed_in(MPI_COMM_WORLD)), 0);
}

static void bad_arguments_are_refused(void)
{
    int number = 0;
    CHECK_CLASS(MPIX_Comm_agree(MPI_COMM_WORLD, NULL), MPI_ERR_ARG);
    CHECK_CLASS(MPIX_Comm_shrink(MPI_COMM_WORLD, NULL), MPI_ERR_ARG);
    CHECK_CLASS(MPIX_Comm_ack_failed(MPI_COMM_WORLD, -1, &number), MPI_ERR_ARG);
    CHECK_CLASS(MPIX_Comm_revoke(MPI_COMM_NULL), MPI_ERR_COMM);
}

static void many_may_be_in_flight_on_a_freed_communicator(void)
{
    enum { COUNT = 100 };
    int flags[COUNT];
    MPI_Request requests[COUNT + 1];
    MPI_Comm comm, shrunk;
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    MPIX_Comm_ishrink(comm, &shrunk, &requests[COUNT]);
    for (int round = 0; round < COUNT; round++) {
        flags[round] = flag_of(rank, round);
        MPIX_Comm_iagree(comm, &flags[round], &requests[round]);
    }
    MPI_Comm_free(&comm);
    for (int i = COUNT; i >= 0; i--)
        CHECK_CLASS(MPI_Wait(&requests[i], MPI_STATUS_IGNORE), MPI_SUCCESS);
    for (int round = 0; round < COUNT; round++)
        CHECK_EQUAL(flags[round], flag_of_all(0, 1, round));
    struct members everyone = every_nth(0, 1);
    check_comm(shrunk, &everyone, NULL);
    MPI_Comm_free(&shrunk);
}

static void siblings_agree_apart_and_joined_groups_hear_each_other(void)
{
    int side = rank % 2;
    MPI_Comm half, inter, shrunk;
    MPI_Comm_split(MPI_COMM_WORLD, side, 0, &half);
    for (int round = 0; round < 3 + side; round++)
        check_agreement(half, side, 2, round);

    MPI_Intercomm_create(half, 0, MPI_COMM_WORLD, 1 - side, 0, &inter);
    check_agreement(inter, 1 - side, 2, 0);
    MPIX_Comm_shrink(inter, &shrunk);
    struct members local = every_nth(side, 2);
    struct members remote = every_nth(1 - side, 2);
    check_comm(shrunk, &local, &remote);
    MPI_Comm_free(&shrunk);
    MPI_Comm_free(&inter);
    MPI_Comm_free(&half);
}

static void *agree_often(void *comm)
{
    for (int round = 0; round < 20; round++)
        check_agreement(*(MPI_Comm *)comm, 0, 1, round);
    return NULL;
}

static void threads_agree_side_by_side(void)
{
    enum { THREADS = 3 };
    MPI_Comm comms[THREADS];
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++) {
        MPI_Comm_dup(MPI_COMM_WORLD, &comms[i]);
        CHECK_EQUAL(pthread_create(&threads[i], NULL, agree_often, &comms[i]), 0);
    }
    for (int i = 0; i < THREADS; i++) {
        pthread_join(threads[i], NULL);
        MPI_Comm_free(&comms[i]);
    }
}

static void finished_agreements_take_no_memory(void)
{
    enum { SLACK_BYTES = 32 * 1024 };
    const char *asked = getenv("AGREEMENTS");
    int count = asked ? (int)strtol(asked, NULL, 10) : 1000;
    size_t before = mallinfo2().uordblks;
    for (int round = 0; round < count; round++)
        check_agreement(MPI_COMM_WORLD, 0, 1, round);
    size_t after = mallinfo2().uordblks;
    CHECK(uses_network() || after < before + SLACK_BYTES);
}

int main(int argc, char **argv)
{
    int provided;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    rank = rank_in(MPI_COMM_WORLD);
    size = size_of(MPI_COMM_WORLD);

    nobody_has_failed_and_the_job_would_not_survive_it();
    bad_arguments_are_refused();
    check_agreement(MPI_COMM_SELF, rank, size, 0);
    many_may_be_in_flight_on_a_freed_communicator();
    if (size > 1)
        siblings_agree_apart_and_joined_groups_hear_each_other();
    threads_agree_side_by_side();
    finished_agreements_take_no_memory();
    MPI_Finalize();
}
