/* An error reaches the handler of the object that it belongs to, once.
 *
 * Run: -n 1
 */
#include <limits.h>
#include <string.h>

#include "support/check.h"

static struct {
    int count;
    MPI_Comm comm;
    int code;
} heard;

static void listen_for_errors(MPI_Comm *comm, int *code, ...)
{
    heard.count++;
    heard.comm = *comm;
    heard.code = *code;
}

static void check_heard_once(MPI_Comm comm, int code)
{
    CHECK_EQUAL(heard.count, 1);
    CHECK(heard.comm == comm);
    CHECK_EQUAL(heard.code, code);
    heard.count = 0;
}

/* The handler's own handle is freed at once: the communicator keeps it alive. */
static void listen_on(MPI_Comm comm)
{
    MPI_Errhandler handler;
    MPI_Comm_create_errhandler(listen_for_errors, &handler);
    MPI_Comm_set_errhandler(comm, handler);
    MPI_Errhandler_free(&handler);
    CHECK(handler == MPI_ERRHANDLER_NULL);
}

static MPI_Comm new_listening_comm(void)
{
    MPI_Comm comm;
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    listen_on(comm);
    return comm;
}

/* A receive that is too small for the message that it has been sent. */
static MPI_Request start_truncated_receive(MPI_Comm comm)
{
    static int sent[2], received;
    MPI_Request request;
    MPI_Irecv(&received, 1, MPI_INT, 0, 0, comm, &request);
    MPI_Send(sent, 2, MPI_INT, 0, 0, comm);
    return request;
}

static void errors_are_fatal_at_first(void)
{
    MPI_Errhandler handler;
    MPI_Comm_get_errhandler(MPI_COMM_WORLD, &handler);
    CHECK(handler == MPI_ERRORS_ARE_FATAL);
    MPI_Errhandler_free(&handler);
}

static void an_error_of_no_object_goes_to_self_once_that_has_a_handler(void)
{
    int size;
    listen_on(MPI_COMM_WORLD);
    check_heard_once(MPI_COMM_WORLD, MPI_Type_size(MPI_DATATYPE_NULL, &size));
    listen_on(MPI_COMM_SELF);
    check_heard_once(MPI_COMM_SELF, MPI_Type_size(MPI_DATATYPE_NULL, &size));
    check_heard_once(MPI_COMM_SELF, MPI_Comm_size(MPI_COMM_NULL, &size));
}

static void a_late_handler_serves_an_early_duplicate_in_mpichs_abi(MPI_Comm early)
{
    MPI_Errhandler handler;
    MPI_Comm_get_errhandler(early, &handler);
    CHECK(handler == MPI_ERRORS_ARE_FATAL);
#ifndef MPI_ABI_VERSION
    check_heard_once(MPI_COMM_SELF, MPI_Comm_rank(early, NULL));
    MPI_Win win;
    MPI_Win_create_dynamic(MPI_INFO_NULL, early, &win);
    check_heard_once(MPI_COMM_SELF, MPI_Win_get_group(win, NULL));
    MPI_Win_free(&win);
#endif
    MPI_Comm_free(&early);
}

static void a_duplicate_inherits_the_handler(void)
{
    MPI_Comm parent = new_listening_comm(), child;
    MPI_Comm_dup(parent, &child);
    MPI_Comm_free(&parent);
    check_heard_once(child, MPI_Send(NULL, 0, MPI_INT, 5, 0, child));
    CHECK_CLASS(heard.code, MPI_ERR_RANK);
    MPI_Comm_free(&child);
}

static void a_request_fails_on_its_communicator(void)
{
    MPI_Comm comm = new_listening_comm();
    MPI_Request request = start_truncated_receive(comm);
    check_heard_once(comm, MPI_Wait(&request, MPI_STATUS_IGNORE));
    CHECK_CLASS(heard.code, MPI_ERR_TRUNCATE);
    CHECK(request == MPI_REQUEST_NULL);

    int index;
    request = start_truncated_receive(comm);
    check_heard_once(comm, MPI_Waitany(1, &request, &index, MPI_STATUS_IGNORE));

    request = start_truncated_receive(comm);
    MPI_Comm_free(&comm);
    check_heard_once(MPI_COMM_NULL, MPI_Wait(&request, MPI_STATUS_IGNORE));
}

static void a_matched_receive_fails_on_its_communicator(void)
{
    MPI_Comm comm = new_listening_comm();
    int sent[2] = {0}, received;
    MPI_Request request;
    MPI_Message message;
    MPI_Isend(sent, 2, MPI_INT, 0, 0, comm, &request);
    MPI_Mprobe(0, 0, comm, &message, MPI_STATUS_IGNORE);
    check_heard_once(comm, MPI_Mrecv(&received, -1, MPI_INT, &message, MPI_STATUS_IGNORE));
    check_heard_once(comm, MPI_Mrecv(&received, 1, MPI_INT, &message, MPI_STATUS_IGNORE));
    CHECK_CLASS(heard.code, MPI_ERR_TRUNCATE);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Comm_free(&comm);
}

static void statuses_hold_error_codes_when_one_request_failed(void)
{
    MPI_Comm comm = new_listening_comm();
    MPI_Request requests[2];
    MPI_Status statuses[2] = {{.MPI_ERROR = 77}, {.MPI_ERROR = 77}};
    MPI_Irecv(NULL, 0, MPI_INT, MPI_PROC_NULL, 0, MPI_COMM_WORLD, &requests[0]);
    MPI_Waitall(1, requests, statuses);
#ifdef MPI_ABI_VERSION
    CHECK_EQUAL(statuses[0].MPI_ERROR, 77);
#else
    CHECK_EQUAL(statuses[0].MPI_ERROR, MPI_SUCCESS);
#endif

    MPI_Irecv(NULL, 0, MPI_INT, MPI_PROC_NULL, 0, MPI_COMM_WORLD, &requests[0]);
    requests[1] = start_truncated_receive(comm);
    CHECK_EQUAL(MPI_Waitall(2, requests, statuses), MPI_ERR_IN_STATUS);
    check_heard_once(comm, MPI_ERR_IN_STATUS);
    CHECK_EQUAL(statuses[0].MPI_ERROR, MPI_SUCCESS);
    CHECK_CLASS(statuses[1].MPI_ERROR, MPI_ERR_TRUNCATE);
    MPI_Comm_free(&comm);
}

static void the_errors_of_one_call_do_not_displace_each_other(void)
{
    enum { COUNT = 200 };
    MPI_Comm comm = new_listening_comm();
    MPI_Request requests[COUNT];
    MPI_Status statuses[COUNT];
    for (int tag = 0; tag < COUNT; tag++) {
        MPI_Irecv(NULL, 0, MPI_INT, 0, tag, comm, &requests[tag]);
        MPI_Send(&tag, 1, MPI_INT, 0, tag, comm);
    }
    CHECK_EQUAL(MPI_Waitall(COUNT, requests, statuses), MPI_ERR_IN_STATUS);
    check_heard_once(comm, MPI_ERR_IN_STATUS);
    char text[MPI_MAX_ERROR_STRING];
    MPI_Error_string(statuses[0].MPI_ERROR, text, &(int){0});
    CHECK(strstr(text, "tag 0"));
    CHECK_CLASS(statuses[COUNT - 1].MPI_ERROR, MPI_ERR_TRUNCATE);
    MPI_Comm_free(&comm);
}

static int fail_to_copy(MPI_Comm comm, int key, void *code, void *in, void *out, int *flag)
{
    (void)comm;
    (void)key;
    (void)in;
    (void)out;
    (void)flag;
    return *(int *)code;
}

static void check_code_comes_back(MPI_Comm comm, int code)
{
    CHECK_EQUAL(MPI_Comm_call_errhandler(comm, code), MPI_SUCCESS);
    check_heard_once(comm, code);

    int key;
    MPI_Comm copy;
    MPI_Comm_create_keyval(fail_to_copy, MPI_COMM_NULL_DELETE_FN, &key, &code);
    MPI_Comm_set_attr(comm, key, NULL);
    CHECK_EQUAL(MPI_Comm_dup(comm, &copy), code);
    check_heard_once(comm, code);
    CHECK(copy == MPI_COMM_NULL);
    MPI_Comm_delete_attr(comm, key);
    MPI_Comm_free_keyval(&key);
}

static void the_programs_own_codes_come_back_unchanged(void)
{
    MPI_Comm comm = new_listening_comm();
    for (int code = 1; code < 1200; code++)
        check_code_comes_back(comm, code);
    const int others[] = {-1, 16382, 16383, 16384, 123456, 0x3ffffffe, 0x3fffffff, 0x40000000, INT_MAX};
    for (size_t i = 0; i < sizeof others / sizeof others[0]; i++)
        check_code_comes_back(comm, others[i]);
    MPI_Comm_free(&comm);
}

/* Only MPICH's ABI has them. */
static void the_calls_of_mpi_1_still_work(void)
{
#ifndef MPI_ABI_VERSION
    MPI_Errhandler made, found;
    MPI_Errhandler_create(listen_for_errors, &made);
    MPI_Errhandler_set(MPI_COMM_WORLD, made);
    MPI_Errhandler_get(MPI_COMM_WORLD, &found);
    CHECK(found == made);
    MPI_Errhandler_free(&made);
    MPI_Errhandler_free(&found);
    check_heard_once(MPI_COMM_WORLD, MPI_Comm_rank(MPI_COMM_WORLD, NULL));
#endif
}

static void a_second_free_leaves_the_handler_to_its_communicator(void)
{
    MPI_Comm comm = new_listening_comm();
    MPI_Errhandler handler;
    MPI_Comm_get_errhandler(comm, &handler);
    MPI_Errhandler copy = handler;
    CHECK_CLASS(MPI_Errhandler_free(&handler), MPI_SUCCESS);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    CHECK_CLASS(MPI_Errhandler_free(&copy), MPI_ERR_ARG);
    MPI_Comm_call_errhandler(comm, MPI_ERR_OTHER);
    check_heard_once(comm, MPI_ERR_OTHER);
    MPI_Comm_free(&comm);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    errors_are_fatal_at_first();
    MPI_Comm early;
    MPI_Comm_dup(MPI_COMM_WORLD, &early);
    an_error_of_no_object_goes_to_self_once_that_has_a_handler();
    a_late_handler_serves_an_early_duplicate_in_mpichs_abi(early);
    a_duplicate_inherits_the_handler();
    a_request_fails_on_its_communicator();
    a_matched_receive_fails_on_its_communicator();
    statuses_hold_error_codes_when_one_request_failed();
    the_errors_of_one_call_do_not_displace_each_other();
    the_programs_own_codes_come_back_unchanged();
    the_calls_of_mpi_1_still_work();
    a_second_free_leaves_the_handler_to_its_communicator();
    return MPI_Finalize();
}
