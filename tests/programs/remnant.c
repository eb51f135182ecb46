/* remnant - what the constructors do with a communicator whose rank 2 is dead. For --survive and 8 ranks. */
#include <mpi-ext.h>
#include <signal.h>

#include "support/check.h"

enum { DEAD = 2, TAG = 5 };

static MPI_Group world;
static int deletions;

static void check_sum(MPI_Comm comm, int wanted)
{
    int sum = 1;
    CHECK_EQUAL(MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_INT, MPI_SUM, comm), MPI_SUCCESS);
    CHECK_EQUAL(sum, wanted);
}

static void constructors_over_all_members_leave_nothing(int class)
{
    MPI_Comm made = MPI_COMM_SELF;
    CHECK_CLASS(MPI_Comm_dup(MPI_COMM_WORLD, &made), class);
    CHECK(made == MPI_COMM_NULL);
    CHECK_CLASS(MPI_Comm_split(MPI_COMM_WORLD, 0, 0, &made), class);
    CHECK(made == MPI_COMM_NULL);
    CHECK_CLASS(MPI_Comm_create(MPI_COMM_WORLD, world, &made), class);
    CHECK(made == MPI_COMM_NULL);
    CHECK_CLASS(MPI_Bcast(NULL, 0, MPI_INT, 0, MPI_COMM_WORLD), class);
}

static int count_deletion(MPI_Comm comm, int key, void *value, void *state)
{
    (void)comm, (void)key, (void)value, (void)state;
    deletions++;
    return MPI_SUCCESS;
}

static void failed_idup_can_only_be_freed(void)
{
    int key = MPI_KEYVAL_INVALID;
    MPI_Comm_create_keyval(MPI_COMM_DUP_FN, count_deletion, &key, NULL);
    MPI_Comm_set_attr(MPI_COMM_WORLD, key, NULL);
    MPI_Comm copy = MPI_COMM_NULL;
    MPI_Request request = MPI_REQUEST_NULL;
    CHECK_EQUAL(MPI_Comm_idup(MPI_COMM_WORLD, &copy, &request), MPI_SUCCESS);
    CHECK_CLASS(MPI_Wait(&request, MPI_STATUS_IGNORE), MPIX_ERR_PROC_FAILED);
    CHECK_CLASS(MPI_Barrier(copy), MPI_ERR_COMM);
    CHECK_EQUAL(MPI_Comm_free(&copy), MPI_SUCCESS);
    CHECK(copy == MPI_COMM_NULL);
    CHECK_EQUAL(deletions, 1);
}

/* The dead rank comes second, so that it has children and grandchildren in the tree. */
static void group_with_a_dead_member_ends_everywhere(void)
{
    MPI_Group group = MPI_GROUP_NULL;
    MPI_Comm made = MPI_COMM_NULL;
    MPI_Group_incl(world, 8, (int[]){0, DEAD, 1, 3, 4, 5, 6, 7}, &group);
    int code = MPI_Comm_create_group(MPI_COMM_WORLD, group, TAG, &made);
    if (rank_in(MPI_COMM_WORLD) == 7)
        CHECK(code != MPI_SUCCESS);
    if (code == MPI_SUCCESS) {
        code = MPI_Barrier(made);
        MPI_Comm_free(&made);
    }
    CHECK_CLASS(code, MPIX_ERR_PROC_FAILED);
    MPI_Group_free(&group);
}

static MPI_Comm group_of_the_living_works(void)
{
    MPI_Group living = MPI_GROUP_NULL;
    MPI_Comm made = MPI_COMM_NULL;
    MPI_Group_excl(world, 1, (int[]){DEAD}, &living);
    CHECK_EQUAL(MPI_Comm_create_group(MPI_COMM_WORLD, living, TAG, &made), MPI_SUCCESS);
    check_sum(made, 7);
    MPI_Group_free(&living);
    return made;
}

/* Ranks 0 and 1 make the two calls in opposite orders, as their threads might. */
static void leaders_and_groups_with_one_tag_keep_apart(int rank)
{
    MPI_Group both = MPI_GROUP_NULL;
    MPI_Comm pair = MPI_COMM_NULL;
    MPI_Comm inter = MPI_COMM_NULL;
    MPI_Group_incl(world, 2, (int[]){0, 1}, &both);
    if (rank == 0)
        CHECK_EQUAL(MPI_Comm_create_group(MPI_COMM_WORLD, both, TAG, &pair), MPI_SUCCESS);
    CHECK_EQUAL(MPI_Intercomm_create(MPI_COMM_SELF, 0, MPI_COMM_WORLD, 1 - rank, TAG, &inter), MPI_SUCCESS);
    if (rank == 1)
        CHECK_EQUAL(MPI_Comm_create_group(MPI_COMM_WORLD, both, TAG, &pair), MPI_SUCCESS);
    check_sum(pair, 2);
    CHECK_EQUAL(MPI_Barrier(inter), MPI_SUCCESS);
    MPI_Comm_free(&inter);
    MPI_Comm_free(&pair);
    MPI_Group_free(&both);
}

static void dead_remote_leader_fails_the_whole_group(MPI_Comm living)
{
    MPI_Comm inter = MPI_COMM_SELF;
    CHECK_CLASS(MPI_Intercomm_create(living, 0, MPI_COMM_WORLD, DEAD, TAG, &inter), MPIX_ERR_PROC_FAILED);
    CHECK(inter == MPI_COMM_NULL);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_group(MPI_COMM_WORLD, &world);
    int rank = rank_in(MPI_COMM_WORLD);
    if (rank == DEAD)
        raise(SIGKILL);
    CHECK_CLASS(MPI_Barrier(MPI_COMM_WORLD), MPIX_ERR_PROC_FAILED);

    constructors_over_all_members_leave_nothing(MPIX_ERR_PROC_FAILED);
    failed_idup_can_only_be_freed();
    group_with_a_dead_member_ends_everywhere();
    MPI_Comm living = group_of_the_living_works();
    if (rank < 2)
        leaders_and_groups_with_one_tag_keep_apart(rank);
    dead_remote_leader_fails_the_whole_group(living);

    CHECK_EQUAL(MPI_Barrier(living), MPI_SUCCESS);
    MPIX_Comm_revoke(MPI_COMM_WORLD);
    constructors_over_all_members_leave_nothing(MPIX_ERR_REVOKED);
    MPI_Comm made = MPI_COMM_NULL;
    CHECK_CLASS(MPI_Comm_create_group(MPI_COMM_WORLD, world, TAG, &made), MPIX_ERR_REVOKED);
    puts("done");
    return MPI_Finalize();
}
