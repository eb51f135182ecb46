/* Partitioned communication around a ring, with partitions and types that differ at the two ends.
 *
 * Run: -n 1
 * Run: -n 3
 * Run: -n 2 KEEL_UNEXPECTED_BYTES=16K
 */
#include <malloc.h>
#include <pthread.h>

#include "support/check.h"

enum { ROUNDS = 3, THREADS = 4, GAP = -1 };

static int next, previous;
static MPI_Comm comm;

struct share {
    MPI_Request request;
    int first, partitions;
};

static void *mark_share_ready(void *argument)
{
    const struct share *share = argument;
    for (int i = share->partitions - 1 - share->first; i >= 0; i -= THREADS)
        CHECK_CLASS(MPI_Pready(i, share->request), MPI_SUCCESS);
    return NULL;
}

static void mark_all_ready(MPI_Request request, int partitions, int round)
{
    if (round == 0) {
        MPI_Pready_range(0, partitions - 1, request);
    } else if (round == 1) {
        int *list = malloc(partitions * sizeof *list);
        for (int i = 0; i < partitions; i++)
            list[i] = (i + partitions / 2) % partitions;
        MPI_Pready_list(partitions, list, request);
        free(list);
    } else {
        pthread_t threads[THREADS];
        struct share shares[THREADS];
        for (int i = 0; i < THREADS; i++) {
            shares[i] = (struct share){request, i, partitions};
            pthread_create(&threads[i], NULL, mark_share_ready, &shares[i]);
        }
        for (int i = 0; i < THREADS; i++)
            pthread_join(threads[i], NULL);
    }
}

static void await_partition(MPI_Request request, int partition)
{
    for (int has_arrived = 0; !has_arrived;)
        CHECK_CLASS(MPI_Parrived(request, partition, &has_arrived), MPI_SUCCESS);
}

/* The receiver has `width` ints in an element, `stride` apart, so a sender's partition may cut an element. */
static void transfer(int total, int sent_parts, int received_parts, int width, int stride)
{
    MPI_Datatype vector, type;
    MPI_Type_vector(width, 1, stride, MPI_INT, &vector);
    MPI_Type_create_resized(vector, 0, (MPI_Aint)sizeof(int) * width * stride, &type);
    MPI_Type_commit(&type);
    int *out = malloc(total * sizeof *out);
    int *in = malloc(sizeof *in * total * stride);
    int each = total / received_parts;
    MPI_Request send, receive;
    MPI_Psend_init(out, sent_parts, total / sent_parts, MPI_INT, next, 5, comm, MPI_INFO_NULL, &send);
    MPI_Precv_init(in, received_parts, each / width, type, previous, 5, comm, MPI_INFO_NULL, &receive);
    MPI_Type_free(&type);
    MPI_Type_free(&vector);
    for (int round = 0; round < ROUNDS; round++) {
        for (int i = 0; i < total * stride; i++)
            in[i] = GAP;
        for (int i = 0; i < total; i++)
            out[i] = i + round + rank_in(comm);
        MPI_Startall(2, (MPI_Request[]){send, receive});
        mark_all_ready(send, sent_parts, round);
        for (int i = 0; i < total * stride; i++) {
            if (i % (each * stride) == 0)
                await_partition(receive, i / (each * stride));
            CHECK_EQUAL(in[i], i % stride ? GAP : i / stride + round + previous);
        }
        MPI_Status status;
        int count;
        CHECK_CLASS(MPI_Wait(&receive, &status), MPI_SUCCESS);
        MPI_Get_count(&status, MPI_INT, &count);
        CHECK(status.MPI_SOURCE == previous && status.MPI_TAG == 5 && count == total);
        CHECK_CLASS(MPI_Wait(&send, MPI_STATUS_IGNORE), MPI_SUCCESS);
    }
    MPI_Request_free(&send);
    MPI_Request_free(&receive);
    free(out);
    free(in);
}

static void ends_pair_in_order_of_making_and_partitions_arrive_singly(void)
{
    int out[2][2] = {{1, 2}, {3, 4}}, in[2][2] = {{0}}, flag;
    MPI_Request requests[4];
    for (int i = 0; i < 2; i++) {
        MPI_Psend_init(out[i], 2, 1, MPI_INT, next, 0, comm, MPI_INFO_NULL, &requests[i]);
        MPI_Precv_init(in[i], 2, 1, MPI_INT, previous, 0, comm, MPI_INFO_NULL, &requests[2 + i]);
    }
    MPI_Startall(4, requests);
    MPI_Pready(1, requests[1]);
    await_partition(requests[3], 1);
    MPI_Parrived(requests[3], 0, &flag);
    CHECK(!flag && in[1][1] == 4 && in[0][1] == 0);
    MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, comm, &flag, MPI_STATUS_IGNORE);
    CHECK(!flag);
    MPI_Barrier(comm);

    CHECK_CLASS(MPI_Pready_range(0, 1, requests[1]), MPI_ERR_ARG);
    CHECK_CLASS(MPI_Pready(2, requests[1]), MPI_ERR_ARG);
    CHECK_CLASS(MPI_Pready(0, requests[3]), MPI_ERR_REQUEST);
    CHECK_CLASS(MPI_Parrived(requests[1], 0, &flag), MPI_ERR_REQUEST);
    CHECK_CLASS(MPI_Pready(0, requests[1]), MPI_SUCCESS);
    MPI_Pready_range(0, 1, requests[0]);
    MPI_Waitall(4, requests, MPI_STATUSES_IGNORE);
    CHECK(in[0][0] == 1 && in[0][1] == 2 && in[1][0] == 3);
    CHECK_CLASS(MPI_Pready(0, requests[0]), MPI_ERR_REQUEST);
    for (int i = 0; i < 4; i++)
        MPI_Request_free(&requests[i]);
}

static void check_outcome(int dest, int source, int sent_parts, int received_parts, int class, int last)
{
    int out[3] = {7, 7, 7}, in[3] = {0};
    MPI_Request send, receive;
    MPI_Psend_init(out, sent_parts, 1, MPI_INT, dest, 0, comm, MPI_INFO_NULL, &send);
    MPI_Precv_init(in, received_parts, 1, MPI_INT, source, 0, comm, MPI_INFO_NULL, &receive);
    MPI_Startall(2, (MPI_Request[]){send, receive});
    for (int i = 0; i < sent_parts; i++)
        MPI_Pready(i, send);
    CHECK_CLASS(MPI_Wait(&receive, MPI_STATUS_IGNORE), class);
    CHECK_CLASS(MPI_Wait(&send, MPI_STATUS_IGNORE), MPI_SUCCESS);
    CHECK(in[1] == last && in[2] == 0);
    MPI_Request_free(&send);
    MPI_Request_free(&receive);
}

/* Receives are made and freed first, so no pairing has come. Every third one is kept. */
static void a_freed_receive_keeps_its_turn(void)
{
    enum { ENDS = 10, TAG = 9 };
    int in[ENDS] = {0}, out[ENDS];
    MPI_Request receives[ENDS], sends[ENDS];
    for (int i = 0; i < ENDS; i++) {
        MPI_Precv_init(&in[i], 1, 1, MPI_INT, previous, TAG, comm, MPI_INFO_NULL, &receives[i]);
        if (i % 3 == 0)
            MPI_Request_free(&receives[i]);
    }
    for (int i = 1; i < ENDS; i += 3)
        MPI_Request_free(&receives[i]);
    MPI_Barrier(comm);
    for (int i = 0; i < ENDS; i++) {
        out[i] = 100 + i;
        MPI_Psend_init(&out[i], 1, 1, MPI_INT, next, TAG, comm, MPI_INFO_NULL, &sends[i]);
    }
    for (int i = 2; i < ENDS; i += 3) {
        MPI_Request both[] = {sends[i], receives[i]};
        MPI_Startall(2, both);
        MPI_Pready(0, sends[i]);
        MPI_Waitall(2, both, MPI_STATUSES_IGNORE);
        CHECK_EQUAL(in[i], 100 + i);
        MPI_Request_free(&receives[i]);
    }
    for (int i = 0; i < ENDS; i++)
        MPI_Request_free(&sends[i]);
}

static void receives_that_never_meet_a_sender_leave_nothing(void)
{
    enum { TIMES = 2000, SLACK = 64 << 10 };
    int in = 0;
    MPI_Request receive;
    size_t before = mallinfo2().uordblks;
    for (int i = 0; i < TIMES; i++) {
        MPI_Comm brief;
        MPI_Comm_dup(MPI_COMM_SELF, &brief);
        MPI_Precv_init(&in, 1, 1, MPI_INT, 0, i, brief, MPI_INFO_NULL, &receive);
        MPI_Request_free(&receive);
        MPI_Comm_free(&brief);
        MPI_Precv_init(&in, 1, 1, MPI_INT, 0, 0, MPI_COMM_SELF, MPI_INFO_NULL, &receive);
        MPI_Request_free(&receive);
    }
    CHECK(mallinfo2().uordblks < before + SLACK);
}

static void pairs_that_are_never_started_leave_nothing(void)
{
    enum { TIMES = 2000, SLACK = 64 << 10 };
    int data = 0;
    MPI_Request send, receive;
    size_t before = mallinfo2().uordblks;
    for (int i = 0; i < TIMES; i++) {
        MPI_Psend_init(&data, 1, 1, MPI_INT, 0, 1, MPI_COMM_SELF, MPI_INFO_NULL, &send);
        MPI_Precv_init(&data, 1, 1, MPI_INT, 0, 1, MPI_COMM_SELF, MPI_INFO_NULL, &receive);
        MPI_Request_free(&send);
        MPI_Request_free(&receive);
    }
    CHECK(mallinfo2().uordblks < before + SLACK);
}

static void a_revocation_ends_the_wait(void)
{
    int in = 0;
    MPI_Request receive;
    MPI_Precv_init(&in, 1, 1, MPI_INT, previous, 0, comm, MPI_INFO_NULL, &receive);
    int out[3] = {0};
    MPI_Request unready;
    MPI_Psend_init(out, 3, 1, MPI_INT, next, 1, comm, MPI_INFO_NULL, &unready);
    MPI_Start(&unready);
    MPI_Pready(0, unready);
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank_in(comm) == 0)
        MPIX_Comm_revoke(comm);
    for (int round = 0; round < 2; round++) {
        MPI_Start(&receive);
        CHECK_CLASS(MPI_Wait(&receive, MPI_STATUS_IGNORE), MPIX_ERR_REVOKED);
        if (round > 0)
            MPI_Start(&unready);
        CHECK_CLASS(MPI_Pready(1, unready), MPI_SUCCESS);
        CHECK_CLASS(MPI_Wait(&unready, MPI_STATUS_IGNORE), MPIX_ERR_REVOKED);
    }
    MPI_Request_free(&unready);
    MPI_Request_free(&receive);
}

static void a_truncated_partition_fills_a_type_with_gaps(void)
{
    int out[6] = {1, 2, 3, 4, 5, 6}, in[6] = {0};
    MPI_Datatype pair;
    MPI_Type_vector(2, 1, 2, MPI_INT, &pair);
    MPI_Type_commit(&pair);
    MPI_Request send, receive;
    MPI_Psend_init(out, 2, 3, MPI_INT, next, 0, comm, MPI_INFO_NULL, &send);
    MPI_Precv_init(in, 2, 1, pair, previous, 0, comm, MPI_INFO_NULL, &receive);
    MPI_Startall(2, (MPI_Request[]){send, receive});
    MPI_Pready(0, send);
    MPI_Pready(1, send);
    CHECK_CLASS(MPI_Wait(&receive, MPI_STATUS_IGNORE), MPI_ERR_TRUNCATE);
    MPI_Wait(&send, MPI_STATUS_IGNORE);
    CHECK(in[0] == 1 && in[2] == 2 && in[3] == 3 && in[5] == 4);
    MPI_Request_free(&send);
    MPI_Request_free(&receive);
    MPI_Type_free(&pair);
}

int main(int argc, char **argv)
{
    int provided;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
    next = (rank_in(comm) + 1) % size_of(comm);
    previous = (rank_in(comm) + size_of(comm) - 1) % size_of(comm);

    receives_that_never_meet_a_sender_leave_nothing();
    if (size_of(MPI_COMM_WORLD) == 1) /* or what others send would count */
        pairs_that_are_never_started_leave_nothing();
    transfer(64, 8, 8, 1, 1);
    transfer(7 * 5 * 3, 7 * 3, 5, 3, 1);
    transfer(7 * 5 * 3, 7 * 3, 5, 3, 2);
    transfer(2000, 1000, 4, 1, 3);
    transfer(3 * 5 * 7 * 1001, 3, 5, 3, 2);
    ends_pair_in_order_of_making_and_partitions_arrive_singly();
    check_outcome(next, previous, 3, 2, MPI_ERR_TRUNCATE, 7);
    a_truncated_partition_fills_a_type_with_gaps();
    check_outcome(next, previous, 0, 0, MPI_SUCCESS, 0);
    check_outcome(MPI_PROC_NULL, MPI_PROC_NULL, 2, 2, MPI_SUCCESS, 0);
    a_freed_receive_keeps_its_turn();
    a_revocation_ends_the_wait();
    MPI_Comm_free(&comm);
    MPI_Finalize();
}
