/* A bad argument is refused with the right class and a message that names it; a good one is translated.
 *
 * Run: -n 2
 */
#include <string.h>

#include "support/check.h"

#define CHECK_MESSAGE(call, part) CHECK(says(call, part))

static MPI_Comm comm;
static int data[4];

static bool says(int code, const char *part)
{
    char text[MPI_MAX_ERROR_STRING];
    int length = 0;
    MPI_Error_string(code, text, &length);
    CHECK_EQUAL(length, strlen(text));
    if (!strstr(text, part))
        fprintf(stderr, "the message is: %s\n", text);
    return strstr(text, part) != NULL;
}

static void ranks_and_tags_are_checked(void)
{
    MPI_Request request;
    CHECK_CLASS(MPI_Send(data, 1, MPI_INT, 2, 0, comm), MPI_ERR_RANK);
    CHECK_CLASS(MPI_Send(data, 1, MPI_INT, MPI_ANY_SOURCE, 0, comm), MPI_ERR_RANK);
    CHECK_CLASS(MPI_Recv(data, 1, MPI_INT, MPI_ROOT, 0, comm, MPI_STATUS_IGNORE), MPI_ERR_RANK);
    CHECK_CLASS(MPI_Send(data, 1, MPI_INT, 0, MPI_ANY_TAG, comm), MPI_ERR_TAG);
    CHECK_CLASS(MPI_Irecv(data, 1, MPI_INT, 0, -7, comm, &request), MPI_ERR_TAG);
    CHECK_CLASS(MPI_Bcast(data, 1, MPI_INT, 2, comm), MPI_ERR_ROOT);
    CHECK_CLASS(MPI_Bcast(data, 1, MPI_INT, MPI_ROOT, comm), MPI_ERR_ROOT);
}

static void buffers_are_checked(void)
{
    CHECK_CLASS(MPI_Send(data, -1, MPI_INT, 0, 0, comm), MPI_ERR_COUNT);
    CHECK_CLASS(MPI_Send_c(data, (MPI_Count)1 << 62, MPI_INT, 0, 0, comm), MPI_ERR_COUNT);
    CHECK_CLASS(MPI_Send(NULL, 1, MPI_INT, 0, 0, comm), MPI_ERR_BUFFER);
    CHECK_CLASS(MPI_Send(MPI_IN_PLACE, 1, MPI_INT, 0, 0, comm), MPI_ERR_BUFFER);
    CHECK_CLASS(MPI_Send(data, 1, MPI_DATATYPE_NULL, 0, 0, comm), MPI_ERR_TYPE);
    CHECK_CLASS(MPI_Send(NULL, 0, MPI_DATATYPE_NULL, MPI_PROC_NULL, 0, comm), MPI_SUCCESS);
}

static void a_datatype_must_be_committed_and_not_freed(void)
{
    MPI_Datatype pair;
    MPI_Type_contiguous(2, MPI_INT, &pair);
    CHECK_MESSAGE(MPI_Send(data, 1, pair, MPI_PROC_NULL, 0, comm), "datatype is not committed");
    MPI_Type_commit(&pair);
    CHECK_CLASS(MPI_Send(data, 1, pair, MPI_PROC_NULL, 0, comm), MPI_SUCCESS);
    MPI_Datatype stale = pair;
    MPI_Type_free(&pair);
    CHECK(pair == MPI_DATATYPE_NULL);
    CHECK_CLASS(MPI_Send(data, 1, stale, MPI_PROC_NULL, 0, comm), MPI_ERR_TYPE);
}

static void a_handle_of_another_kind_is_refused(void)
{
    int size;
    CHECK_CLASS(MPI_Comm_size(MPI_COMM_NULL, &size), MPI_ERR_COMM);
    CHECK_CLASS(MPI_Comm_size((MPI_Comm)MPI_INT, &size), MPI_ERR_COMM);
    CHECK_CLASS(MPI_Comm_size((MPI_Comm)0, &size), MPI_ERR_COMM);
    CHECK_CLASS(MPI_Comm_size((MPI_Comm)-1, &size), MPI_ERR_COMM);
    CHECK_CLASS(MPI_Type_size((MPI_Datatype)comm, &size), MPI_ERR_TYPE);
    CHECK_CLASS(MPI_Group_size((MPI_Group)MPI_SUM, &size), MPI_ERR_GROUP);
}

static void null_pointers_are_refused(void)
{
    int count;
    CHECK_CLASS(MPI_Comm_rank(comm, NULL), MPI_ERR_ARG);
    CHECK_CLASS(MPI_Isend(data, 1, MPI_INT, 0, 0, comm, NULL), MPI_ERR_ARG);
    CHECK_CLASS(MPI_Iprobe(0, 0, comm, NULL, MPI_STATUS_IGNORE), MPI_ERR_ARG);
    CHECK_CLASS(MPI_Wait(NULL, MPI_STATUS_IGNORE), MPI_ERR_ARG);
    CHECK_CLASS(MPI_Waitall(1, NULL, MPI_STATUSES_IGNORE), MPI_ERR_ARG);
    CHECK_CLASS(MPI_Waitall(0, NULL, MPI_STATUSES_IGNORE), MPI_SUCCESS);
    CHECK_CLASS(MPI_Get_count(MPI_STATUS_IGNORE, MPI_INT, &count), MPI_ERR_ARG);
}

static void a_bad_request_is_named_by_its_position(void)
{
    MPI_Request requests[] = {MPI_REQUEST_NULL, (MPI_Request)MPI_COMM_WORLD};
    int code = MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    CHECK_CLASS(code, MPI_ERR_REQUEST);
    CHECK_MESSAGE(code, "array_of_requests[1]");
    CHECK_CLASS(MPI_Waitall(-1, requests, MPI_STATUSES_IGNORE), MPI_ERR_COUNT);
    CHECK_CLASS(MPI_Start(&requests[0]), MPI_ERR_REQUEST);
    CHECK_CLASS(MPI_Request_free(&requests[0]), MPI_ERR_REQUEST);
}

static void a_message_shows_the_call(void)
{
    int code = MPI_Recv(NULL, 0, MPI_DOUBLE_INT, 9, MPI_ANY_TAG, MPI_COMM_SELF, MPI_STATUS_IGNORE);
    CHECK_MESSAGE(code, "source is 9, but the communicator has ranks 0 to 0");
    CHECK_MESSAGE(code, "MPI_Recv(buf=NULL, count=0, datatype=MPI_DOUBLE_INT, source=9, tag=MPI_ANY_TAG, "
                        "comm=MPI_COMM_SELF, status=MPI_STATUS_IGNORE)");
    CHECK_MESSAGE(MPI_Send(data, (int)3000000000U, MPI_BYTE, 0, 0, comm), "if 3000000000 was meant");
}

static void special_values_come_back_as_the_programs(void)
{
    MPI_Status status = {.MPI_ERROR = 77};
    MPI_Recv(data, 1, MPI_INT, MPI_PROC_NULL, 3, comm, &status);
    CHECK_EQUAL(status.MPI_SOURCE, MPI_PROC_NULL);
    CHECK_EQUAL(status.MPI_TAG, MPI_ANY_TAG);
    CHECK_EQUAL(status.MPI_ERROR, 77);

    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Wait(&request, &status);
    CHECK_EQUAL(status.MPI_SOURCE, MPI_ANY_SOURCE);
    CHECK_EQUAL(status.MPI_ERROR, MPI_SUCCESS);
}

static void a_fruitless_probe_leaves_the_status_alone(void)
{
    MPI_Status status = {.MPI_SOURCE = 41, .MPI_TAG = 42};
    int found = 1;
    MPI_Iprobe(MPI_ANY_SOURCE, 99, comm, &found, &status);
    CHECK(!found && status.MPI_SOURCE == 41 && status.MPI_TAG == 42);
}

static void a_status_holds_a_count_beyond_int(void)
{
    const MPI_Count many = ((MPI_Count)1 << 40) + 0x80000001;
    MPI_Status status = {0};
    MPI_Status_set_elements_c(&status, MPI_BYTE, many);
    MPI_Status_set_cancelled(&status, 1);
    MPI_Status_set_tag(&status, 5);

    MPI_Count large;
    int plain, is_cancelled, tag;
    MPI_Get_count_c(&status, MPI_BYTE, &large);
    MPI_Get_count(&status, MPI_BYTE, &plain);
    MPI_Test_cancelled(&status, &is_cancelled);
    MPI_Status_get_tag(&status, &tag);
    CHECK_EQUAL(large, many);
    CHECK_EQUAL(plain, MPI_UNDEFINED);
    CHECK_EQUAL(is_cancelled, 1);
    CHECK(tag == 5 && status.MPI_TAG == 5);
}

static void thousands_of_requests_complete_in_one_call(void)
{
    enum { COUNT = 3000 };
    static MPI_Request requests[COUNT];
    static MPI_Status statuses[COUNT];
    for (int i = 0; i < COUNT; i++)
        MPI_Irecv(NULL, 0, MPI_INT, 0, i, MPI_COMM_SELF, &requests[i]);
    for (int i = 0; i < COUNT; i++)
        MPI_Send(NULL, 0, MPI_INT, 0, i, MPI_COMM_SELF);
    CHECK_CLASS(MPI_Waitall(COUNT, requests, statuses), MPI_SUCCESS);
    for (int i = 0; i < COUNT; i++)
        CHECK(requests[i] == MPI_REQUEST_NULL && statuses[i].MPI_TAG == i);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);

    ranks_and_tags_are_checked();
    buffers_are_checked();
    a_datatype_must_be_committed_and_not_freed();
    a_handle_of_another_kind_is_refused();
    null_pointers_are_refused();
    a_bad_request_is_named_by_its_position();
    a_message_shows_the_call();
    special_values_come_back_as_the_programs();
    a_fruitless_probe_leaves_the_status_alone();
    a_status_holds_a_count_beyond_int();
    thousands_of_requests_complete_in_one_call();

    MPI_Comm_free(&comm);
    return MPI_Finalize();
}
