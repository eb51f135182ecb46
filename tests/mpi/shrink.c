/* Listing, acknowledging, agreeing and shrinking as ranks die: 4, then 0 and 1 at once, then 3 and 5.
 *
 * Run: -n 7 --survive
 */
#include "support/deaths.h"
#include "support/members.h"

static int rank;

static void check_and_free(MPI_Group group, struct members wanted)
{
    check_group(group, &wanted);
    MPI_Group_free(&group);
}

static int acknowledge(int count)
{
    int acknowledged = -1;
    CHECK_CLASS(MPIX_Comm_ack_failed(MPI_COMM_WORLD, count, &acknowledged), MPI_SUCCESS);
    return acknowledged;
}

static void check_agreement(MPI_Comm comm, int class, int contributors)
{
    int flag = ~(1 << rank);
    CHECK_CLASS(MPIX_Comm_agree(comm, &flag), class);
    CHECK_EQUAL(~flag, contributors);
}

static void agreement_fails_everywhere_until_all_have_acknowledged(void)
{
    enum { ALL_BUT_4 = 0x6f };
    die_if(rank == 4);
    check_agreement(MPI_COMM_WORLD, MPIX_ERR_PROC_FAILED, ALL_BUT_4);
    check_and_free(failed_in(MPI_COMM_WORLD), (struct members){1, {4}});
    CHECK_EQUAL(acknowledge(0), 0);
    if (rank != 5)
        CHECK_EQUAL(acknowledge(7), 1);
    check_agreement(MPI_COMM_WORLD, MPIX_ERR_PROC_FAILED, ALL_BUT_4);
    MPIX_Comm_failure_ack(MPI_COMM_WORLD);
    check_agreement(MPI_COMM_WORLD, MPI_SUCCESS, ALL_BUT_4);
}

static void agreements_in_flight_outlive_the_root_and_its_heir(void)
{
    int flag = ~(1 << rank);
    MPI_Comm shrunk = MPI_COMM_NULL;
    MPI_Request requests[2];
    die_if(rank < 2);
    MPIX_Comm_iagree(MPI_COMM_WORLD, &flag, &requests[0]);
    MPIX_Comm_ishrink(MPI_COMM_WORLD, &shrunk, &requests[1]);
    CHECK_CLASS(MPI_Wait(&requests[1], MPI_STATUS_IGNORE), MPI_SUCCESS);
    CHECK_CLASS(MPI_Wait(&requests[0], MPI_STATUS_IGNORE), MPIX_ERR_PROC_FAILED);
    CHECK_EQUAL(~flag, 1 << 2 | 1 << 3 | 1 << 5 | 1 << 6);
    check_comm(shrunk, &(struct members){4, {2, 3, 5, 6}}, NULL);
    MPI_Comm_free(&shrunk);
}

static void earlier_failures_keep_their_places(void)
{
    MPI_Group acknowledged;
    CHECK_EQUAL(count_of(failed_in(MPI_COMM_WORLD)), 3);
    MPIX_Comm_failure_get_acked(MPI_COMM_WORLD, &acknowledged);
    check_and_free(acknowledged, (struct members){1, {4}});
    CHECK_EQUAL(acknowledge(2), 2);
    CHECK_EQUAL(acknowledge(1), 2);
    MPIX_Comm_failure_get_acked(MPI_COMM_WORLD, &acknowledged);
    CHECK_EQUAL(count_of(acknowledged), 2);
}

static void an_intercommunicator_shrinks_on_both_sides(MPI_Comm inter)
{
    struct members sides[] = {{2, {2, 6}}, {2, {3, 5}}};
    int flags[] = {1 << 2 | 1 << 6, 1 << 3 | 1 << 5};
    int side = rank % 2;
    MPI_Comm shrunk = MPI_COMM_NULL;
    check_agreement(inter, MPIX_ERR_PROC_FAILED, flags[1 - side]);
    CHECK_CLASS(MPIX_Comm_shrink(inter, &shrunk), MPI_SUCCESS);
    check_comm(shrunk, &sides[side], &sides[1 - side]);
    meet(shrunk);
    MPI_Comm_free(&shrunk);

    die_if(side == 1);
    CHECK_CLASS(MPIX_Comm_shrink(inter, &shrunk), MPI_SUCCESS);
    CHECK(shrunk == MPI_COMM_NULL);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    rank = rank_in(MPI_COMM_WORLD);
    int *survives = NULL;
    int is_set = 0;
    MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_FT, (void *)&survives, &is_set);
    CHECK(is_set && *survives);

    MPI_Comm half, inter;
    MPI_Comm_split(MPI_COMM_WORLD, rank % 2, 0, &half);
    MPI_Intercomm_create(half, 0, MPI_COMM_WORLD, 1 - rank % 2, 0, &inter);
    meet(MPI_COMM_WORLD);

    agreement_fails_everywhere_until_all_have_acknowledged();
    agreements_in_flight_outlive_the_root_and_its_heir();
    earlier_failures_keep_their_places();
    an_intercommunicator_shrinks_on_both_sides(inter);
    MPI_Comm_free(&inter);
    MPI_Comm_free(&half);
    check_survivors(2);
    MPI_Finalize();
}
