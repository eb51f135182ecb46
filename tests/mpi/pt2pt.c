/* The promises of each point-to-point call that random traffic does not reach.
 *
 * Run: -n 2
 * Run: -n 2 KEEL_UNEXPECTED_BYTES=1M KEEL_LARGE_COPY=pipeline
 */
#include <limits.h>
#include <string.h>

#include "support/check.h"

enum { LARGE = 50000 };

static const int sizes[] = {0, 1, 150, 3000, LARGE};
static int rank, other;
static int out[LARGE], in[LARGE + 1];
static MPI_Comm comm;

static void fill(int count, int salt)
{
    for (int i = 0; i < count; i++)
        out[i] = i + salt;
    memset(in, 0xff, sizeof in);
}

static void check_filled(const int *data, int count, int salt)
{
    for (int i = 0; i < count; i++)
        CHECK_EQUAL(data[i], i + salt);
}

static int count_of(MPI_Status *status)
{
    int count = -1;
    MPI_Get_count(status, MPI_INT, &count);
    return count;
}

static bool was_cancelled(MPI_Request *request)
{
    MPI_Status status;
    int flag = 0;
    MPI_Cancel(request);
    MPI_Wait(request, &status);
    MPI_Test_cancelled(&status, &flag);
    return flag;
}

static bool any_message_waits(void)
{
    int found = 0;
    MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, comm, &found, MPI_STATUS_IGNORE);
    return found;
}

static void a_synchronous_send_waits_for_its_receive(int count)
{
    MPI_Request request;
    int done = 0;
    fill(count, 1);
    MPI_Issend(out, count, MPI_INT, other, INT_MAX, comm, &request);
    MPI_Probe(other, INT_MAX, comm, MPI_STATUS_IGNORE);
    MPI_Barrier(comm);
    MPI_Test(&request, &done, MPI_STATUS_IGNORE);
    CHECK(!done);
    MPI_Barrier(comm);
    MPI_Recv(in, count, MPI_INT, other, INT_MAX, comm, MPI_STATUS_IGNORE);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    check_filled(in, count, 1);
}

static void buffered_sends_need_only_the_stated_room(int count)
{
    int size = 3 * (count * (int)sizeof(int) + MPI_BSEND_OVERHEAD);
    char *room = malloc(size + 1);
    MPI_Request request;
    MPI_Buffer_attach(room + 1, size);
    for (int i = 0; i < 3; i++) {
        fill(count, i);
        MPI_Ibsend(out, count, MPI_INT, other, 0, comm, &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
    CHECK_CLASS(MPI_Bsend(out, size + 1, MPI_BYTE, other, 0, comm), MPI_ERR_BUFFER);
    for (int i = 0; i < 3; i++) {
        MPI_Recv(in, count, MPI_INT, other, 0, comm, MPI_STATUS_IGNORE);
        check_filled(in, count, i);
    }
    void *detached = NULL;
    int detached_size = 0;
    MPI_Buffer_detach(&detached, &detached_size);
    CHECK(detached == room + 1 && detached_size == size);
    free(room);
}

static void a_long_message_is_truncated_with_an_error(int count)
{
    if (count == 0)
        return;
    MPI_Request requests[2];
    MPI_Status statuses[2];
    fill(count, 2);
    MPI_Isend(out, count, MPI_INT, other, 4, comm, &requests[0]);
    MPI_Irecv(in, count - 1, MPI_INT, other, 4, comm, &requests[1]);
    CHECK_EQUAL(MPI_Waitall(2, requests, statuses), MPI_ERR_IN_STATUS);
    CHECK_EQUAL(statuses[0].MPI_ERROR, MPI_SUCCESS);
    CHECK_CLASS(statuses[1].MPI_ERROR, MPI_ERR_TRUNCATE);
    CHECK_EQUAL(statuses[1].MPI_TAG, 4);
    check_filled(in, count - 1, 2);
    CHECK_EQUAL(in[count - 1], -1);
}

static void unmatched_operations_can_be_cancelled(int count)
{
    MPI_Request request;
    MPI_Irecv(in, count, MPI_INT, other, 5, comm, &request);
    CHECK(was_cancelled(&request));
    MPI_Barrier(comm);
    MPI_Issend(out, count, MPI_INT, other, 5, comm, &request);
    CHECK(was_cancelled(&request));
    MPI_Barrier(comm);
    CHECK(!any_message_waits());
}

static void a_matched_send_is_not_cancelled(int count)
{
    MPI_Request receive;
    MPI_Request send;
    fill(count, 3);
    MPI_Irecv(in, count, MPI_INT, other, 6, comm, &receive);
    MPI_Barrier(comm);
    MPI_Issend(out, count, MPI_INT, other, 6, comm, &send);
    MPI_Barrier(comm); /* a network may not take the send at once, and until then it can be cancelled */
    CHECK(!was_cancelled(&send));
    MPI_Barrier(comm);
    CHECK(!was_cancelled(&receive));
    check_filled(in, count, 3);
}

static void persistent_requests_run_again(int count)
{
    MPI_Request requests[2];
    MPI_Status statuses[2];
    MPI_Recv_init(in, count, MPI_INT, MPI_ANY_SOURCE, 7, comm, &requests[0]);
    MPI_Ssend_init(out, count, MPI_INT, other, 7, comm, &requests[1]);
    MPI_Wait(&requests[0], &statuses[0]);
    CHECK(statuses[0].MPI_SOURCE == MPI_ANY_SOURCE && statuses[0].MPI_TAG == MPI_ANY_TAG);
    MPI_Start(&requests[0]);
    CHECK_CLASS(MPI_Start(&requests[0]), MPI_ERR_REQUEST);
    CHECK(was_cancelled(&requests[0]));
    MPI_Barrier(comm);
    for (int run = 0; run < 3; run++) {
        fill(count, run);
        MPI_Startall(2, requests);
        MPI_Waitall(2, requests, statuses);
        CHECK(statuses[0].MPI_SOURCE == other && count_of(&statuses[0]) == count);
        check_filled(in, count, run);
    }
    MPI_Request_free(&requests[0]);
    MPI_Request_free(&requests[1]);
}

static void a_freed_send_still_arrives(int count)
{
    MPI_Request request;
    MPI_Comm brief;
    MPI_Comm_dup(comm, &brief);
    fill(count, 4);
    if (rank == 0) {
        MPI_Isend(out, count, MPI_INT, 1, 0, brief, &request);
        MPI_Request_free(&request);
        CHECK(request == MPI_REQUEST_NULL);
    } else {
        MPI_Recv(in, count, MPI_INT, 0, 0, brief, MPI_STATUS_IGNORE);
        check_filled(in, count, 4);
    }
    MPI_Comm_free(&brief);
    MPI_Barrier(comm);
}

static void exchanges_swap_data(int count)
{
    MPI_Request request;
    MPI_Status status;
    fill(count, rank);
    MPI_Sendrecv_replace(out, count, MPI_INT, other, 1, other, 1, comm, &status);
    check_filled(out, count, other);
    MPI_Isendrecv_replace(out, count, MPI_INT, other, 2, MPI_ANY_SOURCE, MPI_ANY_TAG, comm, &request);
    MPI_Wait(&request, &status);
    CHECK(status.MPI_SOURCE == other && status.MPI_TAG == 2 && count_of(&status) == count);
    MPI_Sendrecv(out, count, MPI_INT, other, 3, in, count, MPI_INT, other, 3, comm, &status);
    check_filled(in, count, other);
}

static void sending_head_to_head_finishes(int count)
{
    fill(count, 5);
    MPI_Send(out, count, MPI_INT, other, 0, comm);
    MPI_Recv(in, count, MPI_INT, other, 0, comm, MPI_STATUS_IGNORE);
    check_filled(in, count, 5);
}

static void check_null_status(MPI_Status *status)
{
    CHECK(status->MPI_SOURCE == MPI_PROC_NULL && status->MPI_TAG == MPI_ANY_TAG && count_of(status) == 0);
    memset(status, 0x11, sizeof *status);
}

static void the_null_process_answers_at_once(void)
{
    MPI_Request request;
    MPI_Message message;
    MPI_Status status;
    CHECK_EQUAL(MPI_Bsend(out, 1, MPI_INT, MPI_PROC_NULL, 0, comm), MPI_SUCCESS);
    MPI_Recv(in, 1, MPI_INT, MPI_PROC_NULL, 0, comm, &status);
    check_null_status(&status);
    MPI_Irecv(in, 1, MPI_INT, MPI_PROC_NULL, 0, comm, &request);
    MPI_Wait(&request, &status);
    check_null_status(&status);
    MPI_Mprobe(MPI_PROC_NULL, 0, comm, &message, &status);
    CHECK(message == MPI_MESSAGE_NO_PROC);
    check_null_status(&status);
    MPI_Mrecv(in, 1, MPI_INT, &message, &status);
    CHECK(message == MPI_MESSAGE_NULL);
    check_null_status(&status);
}

static void calls_on_several_requests_report_the_complete_ones(void)
{
    MPI_Request requests[4] = {MPI_REQUEST_NULL};
    MPI_Status statuses[4];
    int indices[4];
    int flag = 0;
    int number = 0;
    for (int tag = 1; tag < 4; tag++)
        MPI_Irecv(&in[tag], 1, MPI_INT, rank, tag, comm, &requests[tag]);
    MPI_Testany(4, requests, &number, &flag, statuses);
    CHECK(!flag && number == MPI_UNDEFINED);
    MPI_Testsome(4, requests, &number, indices, statuses);
    CHECK_EQUAL(number, 0);

    MPI_Ssend(out, 1, MPI_INT, rank, 2, comm);
    MPI_Testall(4, requests, &flag, statuses);
    CHECK(!flag && requests[2] != MPI_REQUEST_NULL);
    MPI_Request_get_status_any(4, requests, &number, &flag, statuses);
    CHECK(flag && number == 2 && requests[2] != MPI_REQUEST_NULL);
    MPI_Waitany(4, requests, &number, statuses);
    CHECK(number == 2 && statuses[0].MPI_TAG == 2 && requests[2] == MPI_REQUEST_NULL);

    MPI_Ssend(out, 1, MPI_INT, rank, 3, comm);
    MPI_Ssend(out, 1, MPI_INT, rank, 1, comm);
    MPI_Waitsome(4, requests, &number, indices, statuses);
    CHECK(number == 2 && indices[0] == 1 && indices[1] == 3 && statuses[1].MPI_TAG == 3);
    MPI_Waitsome(4, requests, &number, indices, statuses);
    CHECK_EQUAL(number, MPI_UNDEFINED);
    MPI_Testany(4, requests, &number, &flag, statuses);
    CHECK(flag && number == MPI_UNDEFINED && statuses[0].MPI_SOURCE == MPI_ANY_SOURCE);
}

static void check_empty_and_spoil(MPI_Status *status)
{
    CHECK(status->MPI_SOURCE == MPI_ANY_SOURCE && status->MPI_TAG == MPI_ANY_TAG);
    CHECK_EQUAL(status->MPI_ERROR, MPI_SUCCESS);
    *status = (MPI_Status){.MPI_ERROR = MPI_ERR_OTHER};
}

static void an_empty_status_tells_success(MPI_Request request)
{
    MPI_Status status = {.MPI_ERROR = MPI_ERR_OTHER};
    int flag, index;
    MPI_Wait(&request, &status);
    check_empty_and_spoil(&status);
    MPI_Test(&request, &flag, &status);
    check_empty_and_spoil(&status);
    MPI_Request_get_status(request, &flag, &status);
    check_empty_and_spoil(&status);
    MPI_Waitany(1, &request, &index, &status);
    check_empty_and_spoil(&status);
    MPI_Testany(1, &request, &index, &flag, &status);
    check_empty_and_spoil(&status);
    MPI_Request_get_status_any(1, &request, &index, &flag, &status);
    check_empty_and_spoil(&status);
    MPI_Waitall(1, &request, &status);
    check_empty_and_spoil(&status);
    MPI_Testall(1, &request, &flag, &status);
    check_empty_and_spoil(&status);
    MPI_Request_get_status_all(1, &request, &flag, &status);
    check_empty_and_spoil(&status);
}

static void null_and_inactive_requests_have_an_empty_status(void)
{
    MPI_Request inactive;
    MPI_Recv_init(in, 1, MPI_INT, other, 0, comm, &inactive);
    an_empty_status_tells_success(inactive);
    an_empty_status_tells_success(MPI_REQUEST_NULL);
    MPI_Request_free(&inactive);
}

static void a_cancelled_exchange_still_sends(int count)
{
    MPI_Request request;
    MPI_Status status;
    int is_cancelled = 0;
    fill(count, rank);
    if (rank == 0) {
        MPI_Isendrecv(out, count, MPI_INT, other, 1, in, count, MPI_INT, other, 2, comm, &request);
        MPI_Cancel(&request);
    }
    MPI_Barrier(comm);
    if (rank == 0) {
        MPI_Wait(&request, &status);
        MPI_Test_cancelled(&status, &is_cancelled);
        CHECK(is_cancelled);
    } else {
        MPI_Recv(in, count, MPI_INT, other, 1, comm, MPI_STATUS_IGNORE);
        check_filled(in, count, other);
    }
}

int main(int argc, char **argv)
{
    static void (*const tests_at_each_size[])(int count) = {
        a_synchronous_send_waits_for_its_receive,
        buffered_sends_need_only_the_stated_room,
        a_long_message_is_truncated_with_an_error,
        unmatched_operations_can_be_cancelled,
        a_matched_send_is_not_cancelled,
        persistent_requests_run_again,
        a_freed_send_still_arrives,
        exchanges_swap_data,
        a_cancelled_exchange_still_sends,
        sending_head_to_head_finishes,
    };
    MPI_Init(&argc, &argv);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    rank = rank_in(comm);
    other = 1 - rank;
    for (size_t test = 0; test < sizeof tests_at_each_size / sizeof *tests_at_each_size; test++) {
        for (size_t size = 0; size < sizeof sizes / sizeof *sizes; size++) {
            tests_at_each_size[test](sizes[size]);
            MPI_Barrier(comm);
        }
    }
    the_null_process_answers_at_once();
    calls_on_several_requests_report_the_complete_ones();
    null_and_inactive_requests_have_an_empty_status();
    MPI_Comm_free(&comm);
    MPI_Finalize();
}
