/* Persistent collectives read their buffers anew in every run, and keep what they need. coll_moves.c and
 * coll_reductions.c check single runs of all of them.
 *
 * Run: -n 1
 * Run: -n 7
 */
#include <unistd.h>

#include "support/check.h"

enum { RUNS = 6, MOST_RANKS = 8, LONG = 6000 };

static int me, size;

static int value_of(int run, int rank, int index)
{
    return run * 1000 + rank * 100 + index;
}

static int sum_below(int run, int ranks, int index)
{
    int sum = 0;
    for (int rank = 0; rank < ranks; rank++)
        sum += value_of(run, rank, index);
    return sum;
}

static void add(void *in, void *inout, int *count, MPI_Datatype *type)
{
    (void)type;
    for (int i = 0; i < *count; i++)
        ((int *)inout)[i] += ((int *)in)[i];
}

static void runs_follow_their_input_after_the_handles_are_freed(int count)
{
    static int input[LONG], total[LONG], prefix[LONG], swapped[MOST_RANKS], share;
    MPI_Comm comm;
    MPI_Datatype type;
    MPI_Op op;
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    MPI_Type_contiguous(1, MPI_INT, &type);
    MPI_Type_commit(&type);
    MPI_Op_create(add, true, &op);
    MPI_Request requests[5];
    MPI_Allreduce_init(MPI_IN_PLACE, total, count, type, op, comm, MPI_INFO_NULL, &requests[0]);
    MPI_Scan_init(input, prefix, count, type, op, comm, MPI_INFO_NULL, &requests[1]);
    MPI_Alltoall_init(input, 1, type, swapped, 1, MPI_INT, comm, MPI_INFO_ENV, &requests[2]);
    MPI_Reduce_scatter_block_init_c(input, &share, 1, MPI_INT, MPI_SUM, comm, MPI_INFO_NULL, &requests[3]);
    MPI_Barrier_init(comm, MPI_INFO_NULL, &requests[4]);
    MPI_Type_free(&type);
    MPI_Op_free(&op);
    MPI_Comm_free(&comm);

    for (int run = 0; run < RUNS; run++) {
        for (int i = 0; i < count; i++)
            input[i] = total[i] = value_of(run, me, i);
        for (int i = 0; i < 5; i++)
            MPI_Start(&requests[(i + me + run) % 5]);
        MPI_Waitall(5, requests, MPI_STATUSES_IGNORE);
        for (int i = 0; i < count; i++) {
            CHECK_EQUAL(total[i], sum_below(run, size, i));
            CHECK_EQUAL(prefix[i], sum_below(run, me + 1, i));
        }
        for (int rank = 0; rank < size; rank++)
            CHECK_EQUAL(swapped[rank], value_of(run, rank, me));
        CHECK_EQUAL(share, sum_below(run, size, me));
    }
    for (int i = 0; i < 5; i++)
        MPI_Request_free(&requests[i]);
}

/* The root takes long enough for its wait to be inspected, with later runs' messages lying there. */
static void running_ahead_is_no_mismatch(void)
{
    int own = 0;
    int all[MOST_RANKS];
    MPI_Request request;
    MPI_Gather_init(&own, 1, MPI_INT, all, 1, MPI_INT, 0, MPI_COMM_WORLD, MPI_INFO_NULL, &request);
    if (me == 1)
        usleep(250 * 1000);
    for (int run = 0; run < RUNS; run++) {
        own = value_of(run, me, 0);
        MPI_Start(&request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        for (int rank = 0; me == 0 && rank < size; rank++)
            CHECK_EQUAL(all[rank], value_of(run, rank, 0));
    }
    MPI_Request_free(&request);
}

static void misuse_is_refused(void)
{
    int values[2] = {0};
    MPI_Request request;
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    CHECK_CLASS(
        MPI_Allgather_init(&me, 1, MPI_INT, values, 2, MPI_INT, MPI_COMM_SELF, MPI_INFO_NULL, &request),
        MPI_ERR_TRUNCATE);
    CHECK(request == MPI_REQUEST_NULL);
    MPI_Barrier_init(MPI_COMM_SELF, MPI_INFO_NULL, &request);
    CHECK_CLASS(MPI_Wait(&request, MPI_STATUS_IGNORE), MPI_SUCCESS);
    MPI_Start(&request);
    CHECK_CLASS(MPI_Start(&request), MPI_ERR_REQUEST);
    CHECK_CLASS(MPI_Cancel(&request), MPI_ERR_REQUEST);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Request_free(&request);
}

static void a_revocation_fails_every_later_run(void)
{
    MPI_Comm comm;
    MPI_Request request;
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
    MPI_Barrier_init(comm, MPI_INFO_NULL, &request);
    MPI_Barrier(MPI_COMM_WORLD);
    if (me == 0)
        MPIX_Comm_revoke(comm);
    for (int run = 0; run < 2; run++) {
        CHECK_CLASS(MPI_Start(&request), MPI_SUCCESS);
        CHECK_CLASS(MPI_Wait(&request, MPI_STATUS_IGNORE), MPIX_ERR_REVOKED);
    }
    MPI_Request_free(&request);
    MPI_Comm_free(&comm);
}

int main(void)
{
    MPI_Init(NULL, NULL);
    me = rank_in(MPI_COMM_WORLD);
    size = size_of(MPI_COMM_WORLD);
    runs_follow_their_input_after_the_handles_are_freed(MOST_RANKS);
    runs_follow_their_input_after_the_handles_are_freed(LONG);
    running_ahead_is_no_mismatch();
    misuse_is_refused();
    a_revocation_fails_every_later_run();
    MPI_Finalize();
}
